;; Bytevectors, and UTF-8.
(include "../report.inc")

(show (bytevector 0 255) (make-bytevector 2) (make-bytevector 2 7) (bytevector-length #u8()))
;> #u8(0 255) #u8(0 0) #u8(7 7) 0
(show (bytevector-copy #u8(1 2 3) 1) (bytevector-append #u8(1) #u8() #u8(2 3)) (bytevector-u8-ref #u8(1 2) 1))
;> #u8(2 3) #u8(1 2 3) 2
(define bytes (bytevector 1 2 3 4))
(bytevector-copy! bytes 1 bytes 0 3)
(set! (bytevector-u8-ref bytes 0) 9)
(show bytes)
;> #u8(9 1 2 3)
(show (string->utf8 "aλb" 1 2) (utf8->string #u8(97 206 187) 1))
;> #u8(206 187) "λ"
(fails (bytevector 256))
;> bytevector: expected a byte as argument 1, got 256
(fails (bytevector-u8-set! bytes 0 -1))
;> bytevector-u8-set!: expected a byte as argument 3, got -1
(fails (bytevector-u8-ref bytes 4))
;> bytevector-u8-ref: index 4 is out of range for length 4
(fails (utf8->string #u8(97 98 206) 1))
;> utf8->string: invalid UTF-8 at index 2 of #u8(97 98 206)
(fails (make-bytevector (expt 10 15)))
;> make-bytevector: out of memory for an object of that size
