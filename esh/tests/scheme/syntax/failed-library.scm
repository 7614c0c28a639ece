;; Nobody imports a library whose body has not run to its end.
(import (srfi 18))
(include "../report.inc")

(define-library (switch)
  (import (scheme base))
  (export attempt! count)
  (begin (define count 0) (define (attempt!) (set! count (+ count 1)) count)))

(define-library (fragile)
  (import (scheme base) (switch))
  (export table)
  (begin (define table (list 'empty)) (when (< (attempt!) 3) (error "not yet")) (set-car! table 'filled)))

(define (fetch name library) (eval name (environment library)))
(fails (fetch 'table '(fragile)))
;> not yet
(fails (fetch 'table '(fragile)))
;> not yet
(show (fetch 'table '(fragile)) (fetch 'table '(fragile)) ((fetch 'attempt! '(switch))))
;> (filled) (filled) 4

;; A thread waits for the one that is running the body, or takes over if that is terminated.
(define-library (slow)
  (import (scheme base) (srfi 18) (switch))
  (export state)
  (begin (define state 'started) (thread-sleep! (if (= (attempt!) 5) 1000 0.05)) (set! state 'ready)))

(define (spawn) (thread-start! (make-thread (lambda () (fetch 'state '(slow))))))
(define stuck (spawn))
(let wait () (when (< (fetch 'count '(switch)) 5) (thread-yield!) (wait)))
(define others (list (spawn) (spawn) (spawn)))
(thread-terminate! stuck)
(show (map thread-join! others) ((fetch 'attempt! '(switch))))
;> (ready ready ready) 7
