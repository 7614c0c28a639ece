;;; The derived forms. Those that most programs use, or that need more than patterns, are in Rust.
;;;
;;; A use that matches no rule is reported with the patterns, so their variables are named for readers.

;; Evaluates the expressions if TEST is true.
(define-syntax when
  (syntax-rules ()
    ((_ test expression more ...)
     (if test (begin expression more ...)))))

;; Evaluates the expressions if TEST is #f.
(define-syntax unless
  (syntax-rules ()
    ((_ test expression more ...)
     (if test (begin) (begin expression more ...)))))

;; Runs the commands and steps the variables until TEST is true, and then gives the results.
(define-syntax do
  (syntax-rules ()
    ((_ ((variable start step ...) ...) (test result ...) command ...)
     (let repeat ((variable start) ...)
       (if test
           (begin result ...)
           (begin command ...
                  (repeat (%next-value variable step ...) ...)))))))

(define-syntax %next-value
  (syntax-rules ()
    ((_ variable) variable)
    ((_ variable step) step)
    ((_ variable step ...)
     (syntax-error "a variable of `do` has more than one step:" variable))))

;; Binds the parameters to the values of PRODUCER.
(define-syntax receive
  (syntax-rules ()
    ((_ parameters producer body more ...)
     (let-values ((parameters producer)) body more ...))))

;; Evaluates the body with these values for the parameters.
(define-syntax parameterize
  (syntax-rules ()
    ((_ ((parameter value) ...) body more ...)
     (%parameterize (list parameter ...) (list value ...) (lambda () body more ...)))))

;; Assigns the places for as long as control is in the body.
(define-syntax fluid-let
  (syntax-rules ()
    ((_ ((place value) ...) body more ...)
     (%fluid-let ((place value) ...) () (lambda () body more ...)))))

;; Gives each place a variable for the value that it does not have just now.
(define-syntax %fluid-let
  (syntax-rules ()
    ((_ ((place value) binding ...) (named ...) thunk)
     (%fluid-let (binding ...) (named ... (other place value)) thunk))
    ((_ () ((other place value) ...) thunk)
     (let ((other value) ...)
       (define (exchange!)
         (let ((current place))
           (set! place other)
           (set! other current))
         ...
         #t)
       (dynamic-wind exchange! thunk exchange!)))))

;; Evaluates the body. If that raises, it tries the clauses as cond does, with VARIABLE bound to what was raised.
;; The tests run apart from the clause that they choose, so that %guard decides where each runs.
(define-syntax guard
  (syntax-rules ()
    ((_ (variable clause ...) body more ...)
     (%guard (lambda () body more ...)
             (lambda (variable) (%choose-handler clause ...))))))

;; A thunk that runs the first clause that applies, or #f.
(define-syntax %choose-handler
  (syntax-rules (else =>)
    ((_) #f)
    ((_ (else expression more ...))
     (lambda () expression more ...))
    ((_ (test => receiver) clause ...)
     (let ((outcome test))
       (if outcome (lambda () (receiver outcome)) (%choose-handler clause ...))))
    ((_ (test) clause ...)
     (let ((outcome test))
       (if outcome (lambda () outcome) (%choose-handler clause ...))))
    ((_ (test expression ...) clause ...)
     (if test (lambda () expression ...) (%choose-handler clause ...)))
    ((_ malformed clause ...)
     (syntax-error "a clause of `guard` is (TEST EXPRESSION ...), not" malformed))))

;; Gives the value of TEST, or raises an error if that is #f.
(define-syntax assert
  (syntax-rules ()
    ((_ test)
     (or test (error "assertion failed:" 'test)))
    ((_ test message irritant ...)
     (or test (error message irritant ...)))))

;; Like case, but the labels are evaluated, so they may be C's constants.
(define-syntax c-case
  (syntax-rules (else)
    ((_ key ((label ...) expression ...) ... (else fallback ...))
     (let ((chosen key))
       (cond ((or (eqv? chosen label) ...) expression ...)
             ...
             (else fallback ...))))
    ((_ key ((label ...) expression ...) ...)
     (c-case key ((label ...) expression ...) ... (else (begin))))))
