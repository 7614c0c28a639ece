;;; Optional arguments and checks, for the built-in libraries. A position counts arguments from 0.

(define-library (esh private arguments)
  (import (scheme base) (scheme case-lambda) (esh core))
  (export define/optional define/range
          check-count check-list check-procedure check-range check-string check-vector)
  (begin
    ;; (define/optional (NAME REQUIRED ... (OPTIONAL DEFAULT) ...) BODY ...). A default sees the parameters
    ;; before it.
    (define-syntax define/optional
      (syntax-rules ()
        ((_ (name . parameters) . body)
         (define-clauses name () parameters () body))))

    (define-syntax define-clauses
      (syntax-rules ()
        ((_ name given () (clause ...) body)
         (define name (case-lambda clause ... (given . body))))
        ((_ name (given ...) ((next default) . rest) (clause ...) body)
         (define-clauses name (given ... next) rest (clause ... ((given ...) (name given ... default))) body))
        ((_ name (given ...) (next . rest) clauses body)
         (define-clauses name (given ... next) rest clauses body))))

    ;; (define/range (NAME PARAMETER ...) (START END CHECK POSITION SEQUENCE) BODY ...) is the same, with an
    ;; optional start and end in SEQUENCE after the parameters. CHECK is check-string or check-vector.
    (define-syntax define/range
      (syntax-rules ()
        ((_ (name parameter ...) (start end check position sequence) . body)
         (define/optional (name parameter ... (start 0) (end (check 'name position sequence)))
           (check-range 'name start end (check 'name position sequence))
           . body))))

    (define check-count %check-count)

    (define (check-list who position object)
      (unless (list? object)
        (%wrong-argument who position "a list" object)))

    (define (check-procedure who position object)
      (unless (procedure? object)
        (%wrong-argument who position "a procedure" object)))

    ;; Gives the length, as does check-vector.
    (define (check-string who position object)
      (if (string? object)
          (string-length object)
          (%wrong-argument who position "a string" object)))

    (define (check-vector who position object)
      (if (vector? object)
          (vector-length object)
          (%wrong-argument who position "a vector" object)))

    (define (check-range who start end count)
      (unless (and (exact-integer? start) (exact-integer? end) (<= 0 start end count))
        (error (string-append (symbol->string who) ": expected a start and an end within length "
                              (number->string count) ", got")
               start end)))))
