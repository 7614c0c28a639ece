;; A library's transformers can use its own definitions, and those of the libraries that it imports.
(define-library (names)
  (import (scheme base) (esh))
  (export shout count-uses)
  (begin
    (define suffix "!")
    (define (shouted name) (string-append (symbol->string name) suffix))
    (define-syntax (shout form) (syntax-case form () ((_ name) (shouted (syntax->datum #'name)))))
    (define own (shout inside))
    (define uses #f)
    (set! uses 0)
    (define-syntax (count-uses form) (set! uses (+ uses 1)) #`(list own #,uses))))

(define-library (user)
  (import (scheme base) (names))
  (export results)
  (begin (define results (list (shout outside) (count-uses) (count-uses)))))

(import (user))
(write results)
;> ("outside!" ("inside!" 1) ("inside!" 2))
