(include "../report.inc")
(c-include "exotic.h" #:link "./libexotic.so")

;; A value for a flexible array makes room for it, and no access leaves that room.
(define message (c-new "struct message" 1 #:text "more than sixteen bytes"))
(define text (.text message))
(set! message #f)
(collect-garbage)
(show (c-string text) (c-ref text 22))
;> "more than sixteen bytes" 115
(show (guard (problem (#t (error-object-message problem))) (c-length text)))
;> "c-length: expected an array of known length, got"
(fails (c-ref text 1000))
;> c-ref: index 1000 is outside the object
(fails (set! (c-ref (c-new "struct message") 'text 100) 0))
;> set! of c-ref: index 100 is outside the object
(fails (set! (.text (c-new "struct message")) (make-string 40 #\x)))
;> .text: there is no room in char[] for "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
(define framed (c-cast "struct message *" (make-bytevector 100 0)))
(set! (.text framed) "in place")
(show (c-string (.text framed)))
;> "in place"

;; Values with no keyword go on from the last one, into anonymous members, and once into a union.
(define (parts shape) (list (.kind shape) (.width shape) (.height shape) (.color shape)))
(show (parts (c-new "struct shape" 1 2 3 4)) (parts (c-new "struct shape" #:color 9 #:width 2 3))
      (.color (c-new "struct shape" #:radius 0.5 6)))
;> (1 2 3 4) (0 2 3 9) 6
(fails (c-new "struct shape" 1 2 3 4 5))
;> c-new: struct shape has no member left for 5

(show (c-array->list (c-new "int[]" '(1 2 3))) (c-array->list (c-new "int[3]" 7)) (c-length (c-new "char *[]" "a" "b"))
      (c-length (c-array "char" "héllo")) (c-array->list (c-array "uint8_t" (bytevector 1 2)))
      (c-length (c-new "struct shape[]" (list (c-new "struct shape") (c-new "struct shape")))))
;> (1 2 3) (7 0 0) 2 7 (1 2) 2
(fails (c-new "int[1]" 1 2))
;> c-new: there are too many values for int[1]
(fails (c-array "int" "text"))
;> c-array: expected a count, a list or a vector as argument 2, got "text"
(fails (c-copy (c-cast "struct page *" (c-new "int"))))
;> c-copy: index 0 is outside the object
