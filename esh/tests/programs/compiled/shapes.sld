(define-library (shapes)
  (export make-point point-x area swap! define-counter define-twin twice otherwise pick table
          (rename when provided))
  (import (scheme base) (srfi 1) (esh))
  (include "area.scm")
  (begin
    (define-record-type point (make-point x y) point? (x point-x) (y point-y))
    (define table '(1 -2.5 3/4 1+2i 123456789012345678901234567890 #\λ "text" #:key #u8(1) #(a (b . c))))
    (define-syntax swap!
      (syntax-rules () ((_ a b) (let ((held a)) (set! a b) (set! b held)))))
    (define-syntax otherwise (syntax-rules ()))
    (define-syntax pick
      (syntax-rules (otherwise) ((_ otherwise) 'literal) ((_ other ...) (first (list other ...)))))
    ;; A macro that a macro makes, over a variable that only their mark can reach.
    (define-syntax define-with-secret
      (syntax-rules ()
        ((_ definer)
         (begin
           (define secret 0)
           (define-syntax definer
             (syntax-rules ()
               ((_ name) (define-syntax name (syntax-rules () ((_) (begin (set! secret (+ secret 1)) secret)))))))))))
    (define-with-secret define-counter)
    (define (twin name) (string->symbol (string-append (symbol->string name) "-twin")))
    (define-syntax define-twin
      (lambda (form)
        (syntax-case form ()
          ((_ name value)
           (with-syntax ((other (datum->syntax #'name (twin (syntax->datum #'name)))))
             #'(begin (define name value) (define other name)))))))
    (define-syntax twice
      (lambda (form)
        (syntax-case form () ((_ step ...) #'(begin step ... step ...)))))))
