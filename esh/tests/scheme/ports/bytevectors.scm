;; Reading from and writing to bytevectors.
(include "../report.inc")

(define in (open-input-bytevector #u8(1 2 3 4 5 6)))
(define buffer (make-bytevector 4 0))
(show (peek-u8 in) (read-u8 in) (u8-ready? in) (read-bytevector 2 in) (read-bytevector 0 in))
;> 1 1 #t #u8(2 3) #u8()
(show (read-bytevector! buffer in 1 3) (read-bytevector (expt 10 15) in) buffer)
;> 2 #u8(6) #u8(0 4 5 0)
(show (read-u8 in) (peek-u8 in) (read-bytevector 1 in) (read-bytevector! buffer in) (read-bytevector! buffer in 4))
;> #<eof> #<eof> #<eof> #<eof> 0
(define out (open-output-bytevector))
(write-u8 255 out)
(write-bytevector #u8(1 2 3) out 1)
(show (get-output-bytevector out))
;> #u8(255 2 3)
(fails (read-char in))
;> read-char: expected a textual input port, got #<binary-input-port bytevector>
(fails (write-u8 1 (open-output-string)))
;> write-u8: expected a binary output port, got #<output-port string>
