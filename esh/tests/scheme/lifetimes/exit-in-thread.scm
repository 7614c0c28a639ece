;; `exit` in another thread destroys what the first one would have gone on to use. That pauses, but not with a lock for ever.
;status 3
;stress 1000000
(import (srfi 18))
(include "announced.inc")
(define lock (make-mutex))
(define stage (list 'running))
(define log (own "log"))
(define guarded
  (c-own (malloc 8)
         (lambda (pointer)
           (set-car! stage 'ending)
           (mutex-lock! lock)
           (display "locked\n"))))
(define (main)
  (mutex-lock! lock)
  (thread-start! (make-thread (lambda () (use log) (exit 3))))
  (do () ((eq? (car stage) 'ending)) (thread-sleep! 0.01))
  (mutex-unlock! lock)
  (thread-sleep! 100)
  (use log))
(main)
;> locked
;> log
