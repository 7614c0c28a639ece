;;; Optional arguments and checks, for the built-in libraries. As in arguments.scm, a position counts arguments
;;; from 0, and a check gives the argument to go on with.

(define-library (esh private arguments)
  (import (scheme base) (scheme case-lambda) (esh core))
  (export define/optional define/range with-range the-end
          check-between check-count check-list check-list-of check-procedure check-string check-vector)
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
         (define/optional (name parameter ... (start 0) (end the-end))
           (let ((sequence (check 'name position sequence)))
             (with-range ('name (count-of parameter ...) start end sequence) . body))))))

    (define-syntax count-of
      (syntax-rules ()
        ((_) 0)
        ((_ first . rest) (+ 1 (count-of . rest)))))

    ;; The default for an end. It stands for the length of a sequence that has yet to be checked. Only its
    ;; identity counts, and a procedure has one without being data that could keep a macro from being expanded early.
    (define (the-end) #f)

    ;; Checks START, the argument of WHO at POSITION, and END, the next, as a range of SEQUENCE.
    (define-syntax with-range
      (syntax-rules ()
        ((_ (who position start end sequence) . body)
         (let* ((count (sequence-length sequence))
                (start (check-between who position "a start" 0 count start))
                (end (if (eq? end the-end) count (check-between who (+ position 1) "an end" start count end))))
           . body))))

    (define (sequence-length sequence)
      (cond ((string? sequence) (string-length sequence))
            ((vector? sequence) (vector-length sequence))
            (else (bytevector-length sequence))))

    (define (check-between who position noun least most object)
      (%check who position
              (string-append noun " from " (number->string least) " to " (number->string most))
              (lambda (object) (and (exact-integer? object) (<= least object most)))
              object))

    (define (check-list-of who position expected element? object)
      (define (valid? object)
        (and (list? object)
             (let loop ((rest object))
               (or (null? rest) (and (element? (car rest)) (loop (cdr rest)))))))
      (%check who position expected valid? object))

    (define check-count %check-count)
    (define check-list %check-list)
    (define check-procedure %check-procedure)
    (define check-string %check-string)
    (define (check-vector who position object) (%check who position "a vector" vector? object))))
