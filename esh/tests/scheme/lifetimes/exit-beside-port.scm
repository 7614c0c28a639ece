;; The first thread pauses as soon as it has read from a port, if another is ending the program.
;status 3
;stress 1000000
(import (srfi 18) (esh libc))
(define-values (input output) (open-pipe))
(define waker
  (c-own (malloc 8) (lambda (pointer) (write-string "line\n" output) (flush-output-port output) (usleep 100000) (puts "woken"))))
(define (main)
  (thread-start! (make-thread (lambda () (thread-sleep! 0.05) (exit 3))))
  (read-line input)
  (puts "too late"))
(main)
;> woken
