;; A second exit lets the destructors go on, until one hangs.
;status 4
;stress 1000000
(import (srfi 18))
(define stage (list 'running))
(define hanging (c-own (malloc 8) (lambda (pointer) (set-car! stage 'stuck) (pause))))
(define log (c-own (malloc 8) (lambda (pointer) (display "log\n")) hanging))
(thread-start! (make-thread (lambda () (exit 3))))
(do () ((eq? (car stage) 'stuck)) (thread-sleep! 0.01))
(exit 4)
;> log
