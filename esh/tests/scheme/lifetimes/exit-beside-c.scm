;; When another thread exits, a call of C that the first one is waiting in keeps its argument, and nothing else.
;status 3
;stress 1000000
(import (srfi 18))
(include "announced.inc")
(c-inline "#include <unistd.h>
           volatile int is_waiting;
           void wait_with(void *buffer) { for (is_waiting = 1;;) pause(); }")
(define buffer (own "buffer"))
(define log (own "log"))
(define (main)
  (use log)
  (thread-start! (make-thread (lambda () (do () ((= is_waiting 1) (exit 3)) (thread-yield!)))))
  (wait_with buffer)
  (use log))
(main)
;> log
