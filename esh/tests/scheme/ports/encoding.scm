;; A byte-order mark and CRLF make no difference, and invalid UTF-8 is an error.
(include "../report.inc")

(define (port-on . pieces)
  (call-with-port (open-binary-output-file "encoding.tmp")
    (lambda (out) (write-bytevector (apply bytevector-append pieces) out)))
  (let ((in (open-input-file "encoding.tmp")))
    (delete-file "encoding.tmp")
    in))
(define marked (port-on #u8(#xEF #xBB #xBF) (string->utf8 "one\r\n\r\n(two\r\n\"a\r\nb\")\r\n")))
(show (peek-char marked) (read-line marked) (read-line marked) (read marked) (read marked))
;> #\o "one" "" (two "a\nb") #<eof>
(define straddling (port-on (make-bytevector 4095 97) (string->utf8 "😀z")))
(show (string-length (read-string 4095 straddling)) (peek-char straddling) (read-line straddling))
;> 4095 #\😀 "😀z"
(define broken (port-on #u8(97 10 #xE9 98 10 #xED #xA0 #x80 #xFF #xCE)))
(show (read-line broken))
;> "a"
(fails (read-line broken))
;> read-line: encoding.tmp:2: invalid UTF-8, starting with the byte #xe9
(show (read-line broken))
;> "b"
(fails (read-char broken))
;> read-char: encoding.tmp:3: invalid UTF-8, starting with the byte #xed
(fails (read broken))
;> read: encoding.tmp:3: invalid UTF-8, starting with the byte #xff
(fails (peek-char broken))
;> peek-char: encoding.tmp:3: invalid UTF-8, starting with the byte #xce
