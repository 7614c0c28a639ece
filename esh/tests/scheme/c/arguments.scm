(include "../report.inc")
(c-include "shapes.h" #:link "./libshapes.so")

(define (split x place) (frexp x place))
(show (call-with-values (lambda () (split 8.0 &out)) list) (split 8.0 (c-new "int")))
;> (0.5 4) 0.5
(define-values (pair v) (fill_pair &out &out))
(show (c-array->list pair) (.y v))
;> (1 2) 3.0
(fails (scribble &out))
;> scribble: argument 1 (text): &out cannot tell how much room char * needs; pass a bytevector or a c-array
(fails (sscanf "1" "%d" &out))
;> sscanf: argument 3: &out cannot tell what ... expects; pass a c-new object

(printf "%d %lu %.1f %s %c %Lg %.2f\n" -1 (- (expt 2 64) 1) 2.5 "text" #\c
        (c-by-value (c-new "long double" 1.25)) (c-by-value (c-new "float" 0.5)))
;> -1 18446744073709551615 2.5 text c 1.25 0.50
(show (apply sum_vectors 6 (map (lambda (y) (c-by-value (c-new vec2 0 y))) '(1 2 3 4 5 6))))
;> 21.0
(fails (printf "%p" car))
;> printf: argument 2: expected void * (for a procedure, use c-callback or c-handle), got #<primitive car>

;; A handler can supply another value for the argument at fault.
(show (with-exception-handler (lambda (problem) (use-value 16)) (lambda () (strtol "ff" #f 'sixteen))))
;> 255
