;;; The forms and procedures for C++ that are not primitives.

;; Makes a class whose virtual functions are the clauses.
(define-syntax c++-subclass
  (syntax-rules ()
    ((_ class ((method self . parameters) body more ...) ...)
     (%c++-subclass class (list 'method 'parameters (lambda (self . parameters) body more ...)) ...))))

;; The elements of anything that has `begin` and `end`, as a list.
(define (c++->list range)
  (let ((elements '()))
    (c++-for-each (lambda (element) (set! elements (cons element elements))) range)
    (reverse elements)))
