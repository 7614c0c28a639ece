(include "../report.inc")
(c-include "shapes.h" #:link "./libshapes.so")

(define flags (c-new "struct flags" #:a 5 #:b 1000000 #:c -2 #:d #t))
(set! (.b flags) 7)
(show (.a flags) (.b flags) (.c flags) (.d flags))
;> 5 7 -2 #t
(fails (set! (.a flags) 8))
;> .a: expected uint8_t, from 0 to 7, got 8
(fails (c-address flags 'a))
;> c-address: a bitfield has no address

(define tagged (c-new "struct tagged" 1))
(set! (.high tagged) 2)
(show (.type tagged) (.whole tagged) (c-offsetof "struct tagged" 'high) (c-offsetof "struct node" 'name 2))
;> 1 131072 6 26

;; An aggregate field is a view, and a copy is not.
(define last (c-new "struct node" #:name "abc" #:id 7 #:hook (lambda (n) (* n n))))
(define first (c-new "struct node" last))
(set! (.next first) last)
(define copy (c-copy (.at last)))
(set! (.next.at.x first) 2.5)
(show (c-ref first 'next 'at 'x) (.x copy) (c-string (.name first)) (.id first) ((.hook first) 9))
;> 2.5 0.0 "abc" 7 81
(fails (.next.next.id first))
;> .next.next.id: cannot reach the field id through #f, which is NULL
(fails (set! (.id first) 1))
;> .id: cannot store into const int
(fails (set! (.name first) "four"))
;> .name: there is no room in char[4] for "four"
(fails (c-new vec2 1 2 3))
;> c-new: vec2 has no member left for 3
(fails (c-new vec2 #:z 1))
;> c-new: there is no field z in vec2

(define (add a b) (vec2_add a b))
(show (.y (add (add (.at last) (c-new vec2 1 2)) (c-new vec2 0 40))) (c-alignof "struct line")
      (remainder (c-cast "long" (c-new "struct line")) 64))
;> 42.0 64 0
(define packet (c-cast "struct packet *" (calloc 1 100)))
(set! (c-ref packet 'data 50) 9)
(show (c-ref (.data packet) 50))
;> 9
