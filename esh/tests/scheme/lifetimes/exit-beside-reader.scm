;; A thread that waits in one of C's streams does not hold up the exit.
;status 3
;stress 1000000
(import (srfi 18))
(include "announced.inc")
(define log (own "log"))
(define ends (c-array "int" 2))
(pipe ends)
(define stream (fdopen (c-ref ends 0) "r"))
(define (is-read?) (or (c-true? (ftrylockfile stream)) (begin (funlockfile stream) #f)))
(thread-start! (make-thread (lambda () (do () ((is-read?) (exit 3)) (thread-sleep! 0.001)))))
(fgetc stream)
;> log
