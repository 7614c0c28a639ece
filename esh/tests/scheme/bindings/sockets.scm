(import (esh libc) (srfi 18))
(include "../report.inc")

(define (echo-once listener)
  (thread-start! (make-thread (lambda ()
                                (let-values (((input output) (listener-accept listener)))
                                  (write-bytevector (read-all-bytes input) output)
                                  (close-port output)
                                  (close-port input))))))

(define (ask input output)
  (write-string "é" output)
  (close-port output)
  (read-line input))

(define listener (tcp-listen 0))
(define port (listener-port listener))
(echo-once listener)
(show (call-with-values (lambda () (tcp-connect "127.0.0.1" port)) ask))
;> "é"
(echo-once (unix-listen "socket"))
(show (call-with-values (lambda () (unix-connect "socket")) ask))
;> "é"
(guard (problem (#t (show (= (.errno problem) EADDRINUSE))))
  (tcp-listen port))
;> #t

;; A peer that has gone is an error, and not the end of the program.
(define-values (input output) (tcp-connect "127.0.0.1" port))
(call-with-values (lambda () (listener-accept listener)) (lambda ports (for-each close-port ports)))
(define (write-until-refused)
  (guard (problem (#t (.errno problem)))
    (do () (#f)
      (write-string "anyone?" output)
      (flush-output-port output))))
(write-until-refused)
(show (= (write-until-refused) EPIPE))
;> #t

(close-listener listener)
(fails (unix-connect "nowhere"))
;> unix-connect: No such file or directory: "nowhere"
(fails (tcp-listen 70000))
;> tcp-listen: expected a port's number or name, got 70000
