(include "../report.inc")
(c-include "shapes.h" #:link "./libshapes.so")

(define (x-of v) (vec2_x v))
(define (same p) (same_pointer p))
(define (length-of text) (strlen text))
(define v (c-new vec2 1.5 2))
(define node (c-new "struct node" #:at v))
(show (x-of v) (x-of v) (x-of (.at node)) (x-of (same v)) (eqv? v (same v)) (same #f) (same 0) (eqv? NOTHING (same NOTHING)))
;> 1.5 1.5 1.5 1.5 #t #f #f #t
(show (guard (e (#t 'refused)) (x-of node)))
;> refused
(fails (x-of #f))
;> vec2_x: argument 1 (v): expected const vec2 * that is not NULL, got #f
(show (sum_to_zero '(1 2 3)) (sum_to_zero #()) (total_length '("ab" "cde")) ((chooser #\-) 7 2))
;> 6 0 5 5

;; C sees a string as it is now, and never changes it; a bytevector it gets in place.
(define text (string-copy "abc"))
(define bytes (bytevector 97 98))
(scribble text)
(scribble bytes)
(show (string-copy text) bytes (length-of text) (begin (string-set! text 0 #\é) (length-of text)))
;> "abc" #u8(33 98) 3 4
(string-set! text 1 #\null)
(fails (length-of text))
;> strlen: argument 1 (__s): a C string cannot have a NUL inside: "é\x0;c"
(show (c-string (strchr "abc" #\b)) (c-string #f) (c-string "abc" 2) (c-bytes (c-new "char[]" "hi")) (c-bytes v 2))
;> "bc" #f "ab" #u8(104 105) #u8(0 0)
(fails (c-string (bytevector 97 255)))
;> c-string: the text is not UTF-8 at byte 1; use c-bytes to get its bytes
(fails (c-bytes v 17))
;> c-bytes: 17 bytes were asked for, and there are 16
(show (c-handle-ref (same (c-handle '(kept)))) (guard (e (#t 'refused)) (c-handle-ref v)))
;> (kept) refused
