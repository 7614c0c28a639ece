;; `exit` in another thread stops the first one, and destroys what that would have gone on to use.
;status 3
;stress 1000000
(import (srfi 18))
(include "announced.inc")
(define lock (make-mutex))
(define log (own "log"))
(define guarded
  (c-own (malloc 8)
         (lambda (pointer)
           (guard (problem ((abandoned-mutex-exception? problem) (display "abandoned\n"))) (mutex-lock! lock))
           (free pointer))))
(define (main)
  (mutex-lock! lock)
  (thread-start! (make-thread (lambda () (use log) (exit 3))))
  (let spin () (when guarded (spin))))
(main)
;> abandoned
;> log
