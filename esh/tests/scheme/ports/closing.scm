;; A port knows its kind, and refuses to be used once it is closed.
(include "../report.inc")

(define in (open-input-string "a"))
(define out (open-output-string))
(show (port? in) (input-port? in) (output-port? in) (textual-port? in) (binary-port? in) (port? 1))
;> #t #t #f #t #f #f
(show (input-port-open? in) (output-port-open? in) (output-port-open? out))
;> #t #f #t
(close-input-port in)
(close-port in)
(show (call-with-values (lambda () (call-with-port out (lambda (port) (write 1 port) (values 2 3)))) list))
;> (2 3)
(show (input-port-open? in) (output-port-open? out) (get-output-string out))
;> #f #f "1"
(fails (read-char in))
;> read-char: the port is closed: #<input-port string>
(fails (display 1 out))
;> display: the port is closed: #<output-port string>
(fails (close-output-port in))
;> close-output-port: expected an output port, got #<input-port string>
