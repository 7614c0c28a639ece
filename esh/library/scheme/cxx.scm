;;; The forms and procedures for C++ that are not primitives.

(define-syntax c++-subclass
  (syntax-rules ()
    ((_ class ((method self . parameters) body more ...) ...)
     (%c++-subclass class (list 'method 'parameters (lambda (self . parameters) body more ...)) ...))))

(define (c++->list range)
  (let ((elements '()))
    (c++-for-each (lambda (element) (set! elements (cons element elements))) range)
    (reverse elements)))
