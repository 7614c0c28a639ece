;;; Control: the procedures that call a procedure and then go on. They are in Scheme so that their frames
;;; can be captured and re-entered like any other.

;; Calls CONSUMER with the values of PRODUCER.
(define (call-with-values producer consumer)
  (%apply-values consumer (producer)))

;; Calls RECEIVER with the current continuation.
(define (call/cc receiver)
  (call-with-current-continuation receiver))

;; For procedures that are not the caller's arguments, and so cannot be replaced.
(define (%check-procedures who . candidates)
  (let check ((rest candidates))
    (when (pair? rest)
      (unless (procedure? (car rest))
        (error (string-append who ": expected a procedure, got") (car rest)))
      (check (cdr rest)))))

;;; A winder is #(depth before after handlers parameters): its thunks run in the dynamic environment of
;;; the call of dynamic-wind, whoever crosses it.

(define (%depth winders)
  (if (null? winders) 0 (vector-ref (car winders) 0)))

;; Calls THUNK, with BEFORE whenever control enters it and AFTER whenever control leaves.
(define (dynamic-wind before thunk after)
  (let ((before (%check-procedure 'dynamic-wind 0 before))
        (thunk (%check-procedure 'dynamic-wind 1 thunk))
        (after (%check-procedure 'dynamic-wind 2 after)))
    (before)
    (let ((outer (%winders)))
      (%set-winders! (cons (vector (+ (%depth outer) 1) before after (%handlers) (%parameters)) outer))
      (let ((result (thunk)))
        (%set-winders! outer)
        (after)
        result))))

(define (%cross winder thunk-index)
  (%set-handlers! (vector-ref winder 3))
  (%set-parameters! (vector-ref winder 4))
  ((vector-ref winder thunk-index)))

;; Leaves and enters extents until TARGET is the current list of them.
(define (%travel target)
  (let ((here (%winders)))
    (cond ((eq? here target))
          ((< (%depth here) (%depth target))
           (%travel (cdr target))
           (%cross (car target) 1)
           (%set-winders! target))
          (else
           (%set-winders! (cdr here))
           (%cross (car here) 2)
           (%travel target)))))

(define (%wind-and-throw continuation result winders)
  (%travel winders)
  (%throw continuation result))

;; Gives up the frames back to the nearest C or host frame, closing the extents that they opened.
(define (%abandon reason)
  (%travel (%stretch-winders))
  (%leave reason))

;;; Exceptions.

;; Calls THUNK, with HANDLER for whatever is raised meanwhile.
(define (with-exception-handler handler thunk)
  (%with-handlers (cons (%check-procedure 'with-exception-handler 0 handler) (%handlers))
                  (%check-procedure 'with-exception-handler 1 thunk)))

(define (%with-handlers handlers thunk)
  (let ((outer (%handlers)))
    (%set-handlers! handlers)
    (let ((result (thunk)))
      (%set-handlers! outer)
      result)))

;; SITE says where OBJECT was raised, if that was in a tail call, which leaves no frame to tell.
(define (%signal object site)
  (%note-raised object)
  (let ((handlers (%handlers)))
    (if (null? handlers)
        (%abandon (%failure object site))
        (%with-handlers (cdr handlers) (lambda () ((car handlers) object))))))

(define (%raise-from object site)
  (%signal object site)
  (%set-handlers! (cdr (%handlers)))
  (error "an exception handler returned from raise, which cannot be continued:" object))

(define (%raise object)
  (%raise-from object 0))

;; CHOOSE gives a thunk for the body of the clause that takes an object, or #f. It runs in the guard's
;; dynamic environment but on top of the raising frames, so that declining needs no continuation of theirs:
;; C may be among them. For the same reason, extents that C's frames are inside stay open until it returns.
(define (%guard body choose)
  ((call-with-current-continuation
    (lambda (leave)
      (let ((winders (%winders)) (handlers (%handlers)) (parameters (%parameters)))
        (define (handler object)
          (let ((raise-winders (%winders)) (raise-parameters (%parameters)) (floor (%stretch-winders)))
            (define (enter winders parameters)
              (%travel winders)
              (%set-handlers! handlers)
              (%set-parameters! parameters))
            (enter (if (< (%depth winders) (%depth floor)) floor winders) parameters)
            (let ((clause (choose object)))
              (when clause (leave clause))
              (enter raise-winders raise-parameters)
              (%signal object 0))))
        (let ((result (%with-handlers (cons handler handlers) body)))
          (lambda () result)))))))

;;; Parameters.

;; A parameter, whose values go through CONVERTER. See parameterize.
(define make-parameter
  (case-lambda
    ((value) (%make-parameter value values))
    ((value converter) (%make-parameter (converter value) converter))))

;; What calling a parameter with a value does, as in SRFI 39.
(define (%assign-parameter! parameter value)
  (let ((value ((%parameter-converter parameter) value))
        (binding (assq parameter (%parameters))))
    (if binding (set-cdr! binding value) (%set-outermost! parameter value))))

(define (%parameterize parameters new-values body)
  (let ((outer (%parameters)))
    (let bind ((parameters parameters) (new-values new-values) (bindings outer))
      (if (pair? parameters)
          (let ((value ((%parameter-converter (car parameters)) (car new-values))))
            (bind (cdr parameters) (cdr new-values) (cons (cons (car parameters) value) bindings)))
          (%set-parameters! bindings)))
    (let ((result (body)))
      (%set-parameters! outer)
      result)))

;;; Programs.

(define (%run program)
  (let next ((result (if #f #f)))
    (let ((step (%next-step program)))
      (cond ((not step) result)
            ((%library-body? step)
             (dynamic-wind values
                           (lambda () (step) (%release-body step #t))
                           (lambda () (%release-body step #f)))
             (next result))
            (else (next (step)))))))

;; Evaluates FORM, by default at the top level.
(define eval
  (case-lambda
    ((form) (eval form (interaction-environment)))
    ((form environment) (%run (%form->program form environment)))))

;; Evaluates the forms of FILE, by default at the top level.
(define load
  (case-lambda
    ((file) (load file (interaction-environment)))
    ((file environment) (%run (%file->program file environment)))))

;; A fresh environment for eval, with these imports.
(define (environment . import-sets)
  (let-values (((environment imports) (%new-environment import-sets)))
    (%run imports)
    environment))

;; An environment with the names of R5RS. VERSION must be 5.
(define (scheme-report-environment version)
  (%check-report-version 'scheme-report-environment version)
  (environment '(scheme r5rs)))

;; An environment with only the syntax of R5RS. VERSION must be 5.
(define (null-environment version)
  (%check-report-version 'null-environment version)
  (environment '(only (scheme r5rs)
                      ... => _ and begin case cond define define-syntax delay do else if lambda let let*
                      let-syntax letrec letrec-syntax or quasiquote quote set! syntax-rules unquote
                      unquote-splicing)))

(define (%check-report-version who version)
  (%check who 0 "5" (lambda (version) (eqv? version 5)) version))

(define (%exit-status optional)
  (%may-exit)
  (let ((status (if (null? optional) #t (car optional))))
    (cond ((exact-integer? status) (bitwise-and status 255))
          (status 0)
          (else 1))))

;; Closes the open extents and ends the program. #t is the status 0, and #f is 1.
(define (exit . status)
  (%abandon (%exit-status status)))

;; Ends the program without closing any extent or running any destructor.
(define (emergency-exit . status)
  (let ((status (%exit-status status)))
    (%forgo-destructors)
    (%leave status)))

;;; C.

(define (%c-check name call)
  (let ((earlier-errno (%take-errno)))
    (%check-result name (call) earlier-errno)))
