(import (srfi 18))
(include "../report.inc")

;; Any type can be callable, and an accessor.
(define-class <table> () (entries #:init-value '()))
(show (procedure? (make <table>)))
;> #f
(define-method (call-object (table <table>) key) (cdr (assq key (.entries table))))
(define-method (setter (table <table>))
  (lambda (key value) (set! (.entries table) (cons (cons key value) (.entries table)))))
(define-class <subtable> (<table>))
(define table (make <subtable>))
(set! (table 'a) 1)
(define-method (call-object (v <vector>) (index <integer>)) (vector-ref v index))
(show (procedure? table) (map table '(a a)) (#(x y) 1))
;> #t (1 1) y
(fails (#(x) 'a))
;> call-object: no applicable method for (vector, symbol): #(x) a

;; A metaobject answers where no method does, once for each class and selector.
(define-class <recorder> () (asked #:init-value '()) (answer #:init-value 1))
(define-method (lookup-method (meta <recorder>) class selector)
  (let ((name (generic-function-name selector)) (answer (.answer meta)))
    (set! (.asked meta) (cons name (.asked meta)))
    (and (not (memq name '(.absent absent)))
         (getter-with-setter (lambda arguments (list name answer (length arguments)))
                             (lambda (object value) (show 'set name value))))))
(define recorder (make <recorder>))
(define-class <proxy> () (field #:init-value 'own) #:metaobject recorder)
(define-class <subproxy> (<proxy>))
(define-generic ping)
(define-generic absent)
(define-method (wrapped (p <proxy>)) (cons 'around (next-method)))
(define proxy (make <subproxy>))
(set! (.asked recorder) '())
(show (ping proxy) (ping proxy) (.x proxy 1) (.field proxy) (wrapped proxy) (+ proxy 1) (reverse (.asked recorder)))
;> (ping 1 1) (ping 1 1) (.x 1 2) own (around wrapped 1 1) (+ 1 2) (ping .x wrapped +)
(set! (.x proxy) 5)
;> set .x 5
(fails (absent proxy))
;> absent: no applicable method for (subproxy): #<subproxy field: own>
(fails (.absent proxy))
;> .absent: there is no field absent in this subproxy: #<subproxy field: own>
(thread-join! (thread-start! (make-thread (lambda () (set! (.answer recorder) 2) (invalidate-methods!)))))
(show (ping proxy) (.x proxy 1))
;> (ping 2 1) (.x 2 2)

;; A metaobject decides on inheritance: here, a box of integers is a box of reals.
(define-class <covariant> ())
(define-method (compute-ancestors (meta <covariant>) parents parameters)
  (let ((wider (if (null? parameters) '() (class-direct-supers (car parameters)))))
    (next-method meta (if (null? wider) parents (list (specialize-class (car parents) (car wider)))) parameters)))
(define-class <box> () (content #:init-keyword #:content) #:metaobject (make <covariant>))
(define (box x) (make (specialize-class <box> (type-of x)) #:content x))
(define-method (open (b <box>)) 'anything)
(define-method (open (b (specialize-class <box> <real>))) 'real)
(show (map open (list (box 1) (box 1.5) (box "s"))) (box 1) (class-parameters (type-of (box 1)))
      (eq? (type-of (box 1)) (type-of (box 2))))
;> (real real anything) #<box:<integer> content: 1> (#<type integer>) #t
