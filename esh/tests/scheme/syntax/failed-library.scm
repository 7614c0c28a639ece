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

;; A name that a failed import has left runs the body again.
(define-library (brittle)
  (import (scheme base) (switch))
  (export cell)
  (begin (define cell (list 'empty)) (when (< (attempt!) 10) (error "not yet")) (set-car! cell 'filled)))
(define home (environment '(scheme base)))
(fails (eval '(import (brittle)) home))
;> not yet
(show (eval '(+ 1 2) home))
;> 3
(fails (eval 'cell home))
;> not yet
(show (eval 'cell home))
;> (filled)

;; A macro waits for a body that is itself going to expand something.
(define-library (busy)
  (import (scheme base) (scheme eval) (srfi 18) (switch))
  (export three)
  (begin (attempt!) (thread-sleep! 0.2) (define three (eval '(+ 1 2) (environment '(scheme base))))))
(define runner (thread-start! (make-thread (lambda () (fetch 'three '(busy))))))
(let wait () (when (< (fetch 'count '(switch)) 11) (thread-yield!) (wait)))
(show (eval '(begin (import (busy)) (define-syntax (constant form) three) (constant))) (thread-join! runner))
;> 3 3
