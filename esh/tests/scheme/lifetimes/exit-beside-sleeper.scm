;; No stale word keeps an owner while the first thread waits in libc, and none does in native code.
;status 3
;stress 1000000
(import (srfi 18))
(include "announced.inc")
(define log (own "log"))
(define job (c-own (malloc 8) (lambda (pointer) (use log) (display "job\n"))))
(define (main)
  (do ((i 0 (+ i 1))) ((= i 30000)) (use log))
  (thread-start! (make-thread (lambda () (thread-sleep! 0.05) (exit 3))))
  (pause)
  (use log))
(main)
;> job
;> log
