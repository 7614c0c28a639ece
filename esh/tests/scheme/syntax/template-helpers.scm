;; All the templates of one use of a macro make identifiers that capture each other, wherever they were written.
(include "../report.inc")

(define-library (helpers)
  (import (scheme base) (esh))
  (export the-temporary the-secret)
  (begin (define secret 'library) (define (the-temporary) #'temporary) (define (the-secret) #'secret)))
(import (helpers))

(define secret 'script)
(define-syntax (bind form) #`(let ((temporary 1)) (list #,(the-temporary) secret #,(the-secret))))
(show (let ((temporary 2)) (bind)))
;> (1 script library)

(define (the-binder) #'inner)
(show (let-syntax ((bind (lambda (form) #`(let ((#,(the-binder) 3)) inner)))) (bind)))
;> 3

(define-syntax (define-reader form)
  (syntax-case form ()
    ((_ name) #`(begin (define #,(the-temporary) 4)
                       (define-syntax name (syntax-rules () ((_) (list temporary secret #,(the-secret)))))))))
(define-reader reader)
(show (reader))
;> (4 script library)
