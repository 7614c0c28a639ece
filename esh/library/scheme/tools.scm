;;; Tools for looking at a program: printing, listing, timing and tracing; and the loop of the prompt.

;; Prints the source of a procedure, or any other object in indented lines.
(define* (pp object #:optional (port (current-output-port)))
  (write-string (%pretty-text object) port)
  (newline port))

;; Prints the machine code of a procedure that has become native, and the bytecode of any other. KIND may be the
;; symbol bytecode or native.
(define* (disassemble procedure #:optional kind)
  (write-string (%listing procedure kind)))

;; Gives the values of a call or other form, and prints the time, allocation and collections that it took to the
;; error port. An operand that is no form, or that makes a pointer, is for C's function of this name.
(define-syntax time
  (syntax-rules (c-address c-array c-cast c-new)
    ((_ (c-address operand ...)) (%c-time (c-address operand ...)))
    ((_ (c-array operand ...)) (%c-time (c-array operand ...)))
    ((_ (c-cast operand ...)) (%c-time (c-cast operand ...)))
    ((_ (c-new operand ...)) (%c-time (c-new operand ...)))
    ((_ (operator operand ...)) (%time (lambda () (operator operand ...))))
    ((_ pointer) (%c-time pointer))))

(define (%time thunk)
  (let* ((start (%start-timing))
         (result (thunk)))
    (write-string (%timing-report start) (current-error-port))
    result))

;; Makes each of these top-level procedures, Scheme's or C's, print its calls and results to the error port.
(define-syntax trace
  (syntax-rules ()
    ((_ name more ...)
     (begin (%set-tracer! 'name (lambda () name) (%tracer 'name name))
            (trace more) ...))))

;; Undoes trace.
(define-syntax untrace
  (syntax-rules ()
    ((_ name more ...)
     (begin (%set-tracer! 'name (lambda () name) #f)
            (untrace more) ...))))

(define (%tracer name procedure)
  (%check-procedures "trace" procedure)
  (let ((traced (lambda arguments
                  (let* ((outer (%parameters))
                         (depth (cond ((assq 'trace-depth outer) => cdr) (else 0))))
                    (write-string (%call-line depth name arguments) (current-error-port))
                    (%set-parameters! (cons (cons 'trace-depth (+ depth 1)) outer))
                    (let-values ((results (apply procedure arguments)))
                      (%set-parameters! outer)
                      (write-string (%result-line depth results) (current-error-port))
                      (apply values results))))))
    traced))

;; Runs the programs that NEXT gives until that is #f, and passes the values of each to SHOW, as a list. NEXT is told
;; a continuation that gives up a program. The loop is here so that one entry can re-enter another's continuation.
(define (%prompt next show handler)
  (let ((outer (%parameters)) (give-up #f))
    ;; A program may have stopped with its ports redirected.
    (%set-parameters! '())
    (%set-parameters! (append (map (lambda (port) (cons port (port)))
                                   (list current-input-port current-output-port current-error-port))
                              outer))
    (%set-handlers! (list handler))
    (call-with-current-continuation (lambda (here) (set! give-up here)))
    (let loop ()
      (let ((program (next give-up)))
        (when program
          (let-values ((results (%run program)))
            (show results))
          (loop))))))

(define (%restart-summary restart)
  (let ((port (open-output-string)))
    (display (restart/name restart) port)
    (display "  " port)
    (write-restart-report restart port)
    (get-output-string port)))
