;; Integers as strings of bits.
(include "../report.inc")

(define big (expt 2 100))
(show (bitwise-and) (bitwise-and 12 10) (bitwise-ior 12 10 1) (bitwise-xor 12 10) (bitwise-not 0))
;> -1 8 15 6 -1
(show (bitwise-and (- big 1) 255) (bitwise-and (- big) 255) (bitwise-ior (- big) (- big 1)) (bitwise-xor big big))
;> 255 0 -1 0
(show (arithmetic-shift 1 10) (arithmetic-shift -5 -1) (arithmetic-shift 3 63) (arithmetic-shift 1 64))
;> 1024 -3 27670116110564327424 18446744073709551616
(show (arithmetic-shift big -98) (arithmetic-shift (- -1 big) -100) (arithmetic-shift -1 -64))
;> 4 -2 -1
(show (arithmetic-shift big (- big)) (arithmetic-shift (- big) (- big)) (arithmetic-shift 0 big))
;> 0 -1 0
(show (map bit-count (list 0 -1 13 -13 big (- big))))
;> (0 0 3 2 1 100)
(show (map integer-length (list 0 -1 255 256 -256 -257 big (- big))))
;> (0 0 8 9 8 9 101 100)
(fails (bitwise-and 1 2.0))
;> bitwise-and: expected an exact integer as argument 2, got 2.0
