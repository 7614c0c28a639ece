;; Each call is made from a procedure, so that the native engine compiles it.
(include "../report.inc")
(c-include "shapes.h" #:link "./libshapes.so")

(define (byte x) (same_byte x))
(define (unsigned x) (same_unsigned x))
(define (signed x) (same_signed x))
(define (float x) (same_float x))
(define (truth x) (list (negate x) (same_boolean x)))
(show (byte 0) (byte 255) (byte #\A) (unsigned (- (expt 2 64) 1)) (signed (- (expt 2 63))) (signed (expt 2 61)))
;> 0 255 65 18446744073709551615 -9223372036854775808 2305843009213693952
(show (float 1.5) (float 3) (float 1/4) (truth #t) (truth #f) (sqrtl 6.25))
;> 1.5 3.0 0.25 (#f 1) (#t 0) 2.5
(fails (byte 256))
;> same_byte: argument 1 (n): expected uint8_t, from 0 to 255, got 256
(fails (unsigned -1))
;> same_unsigned: argument 1 (n): expected uint64_t, from 0 to 18446744073709551615, got -1
(fails (signed (expt 2 63)))
;> same_signed: argument 1 (n): expected int64_t, from -9223372036854775808 to 9223372036854775807, got 9223372036854775808
(fails (byte 1.0))
;> same_byte: argument 1 (n): expected an exact integer for uint8_t, got 1.0
(fails (byte #t))
;> same_byte: argument 1 (n): expected an exact integer for uint8_t, got #t
(fails (byte #\é))
;> same_byte: argument 1 (n): expected an exact integer for uint8_t, got #\é
(fails (truth 0))
;> negate: argument 1 (truth): expected #t or #f for bool, got 0
(fails (same_byte))
;> same_byte: expected 1 argument, got 0
(show (c-cast "uint8_t" 257) (c-cast "signed char" 200) (c-cast "int" -2.9) (c-cast "float" 0.1) (c-cast "bool" 2))
;> 1 -56 -2 0.10000000149011612 #t
(fails (c-cast "int" 3e9))
;> c-cast: int cannot hold 3000000000.0
(printf "%.0Lf %.0Lf\n" (c-by-value (c-new "long double" (- (expt 2 64) 1))) (c-by-value (c-new "long double" -3)))
;> 18446744073709551615 -3
(define bytes (bytevector 1))
(show (c-cast "double" #\a) (c-cast "float" #t) (c-ref (c-cast "char *" (c-cast "uintptr_t" bytes))))
;> 97.0 1.0 1
