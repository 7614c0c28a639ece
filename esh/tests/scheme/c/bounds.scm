;; Bounds hold on both sides, also once the accesses are hot.
(include "../report.inc")
(c-include "shapes.h" #:link "./libshapes.so")

(define (get p i) (c-ref p i))
(define (put! p i x) (set! (c-ref p i) x))
(define numbers (c-array "short" '(1 2 3)))
(do ((i 0 (+ i 1))) ((= i 6000)) (put! numbers (modulo i 3) (get numbers (modulo i 3))))
(show (get numbers 2) (c-length (c-address numbers 1)) (get (c-address numbers 3) -3) (get (bytevector 7) 0))
;> 3 2 1 7
(fails (get numbers 3))
;> c-ref: index 3 is out of range for length 3
(fails (get numbers -1))
;> c-ref: index -1 is out of range for length 3
(fails (put! numbers 3 0))
;> set! of c-ref: index 3 is out of range for length 3
(fails (put! numbers 0 32768))
;> set! of c-ref: expected short, from -32768 to 32767, got 32768
(fails (get (c-new "int") 1))
;> c-ref: index 1 is out of range for length 1
(fails (c-address numbers 4))
;> c-address: index 4 is out of range for length 3
(fails (get (c-cast "int *" numbers) 1))
;> c-ref: index 1 is out of range for length 1
(fails (get #f 0))
;> c-ref: cannot go through #f, which is NULL
(fails (c-ref (c-new "int[2][2]") 1 2))
;> c-ref: index 2 is out of range for length 2
(fails (c-array "int" (expt 2 60)))
;> c-array: out of memory for an object of that size

(define points (c-array vec2 8))
(define (shift! i) (let ((point (c-ref points i))) (set! (.x point) (+ (.x point) 0.5))))
(do ((i 0 (+ i 1))) ((= i 8000)) (shift! (bitwise-and i 7)))
(show (map .x (c-array->list points 2)))
;> (500.0 500.0)
(fails (shift! 8))
;> c-ref: index 8 is out of range for length 8
