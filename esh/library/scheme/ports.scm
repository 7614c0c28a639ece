;;; The procedures on ports that call procedures.
;;;
;;; Each closes its port when the procedure returns. An escape leaves the port open, since control may come
;;; back; if it cannot, the collector closes the port.

;; Calls PROCEDURE on PORT, and closes that if it returns.
(define (call-with-port port procedure)
  (unless (port? port)
    (%wrong-argument 'call-with-port 0 "a port" port))
  (call-with-values (lambda () (procedure port))
    (lambda results
      (close-port port)
      (apply values results))))

;; Calls PROCEDURE on a port that reads the file, and closes that if it returns.
(define (call-with-input-file path procedure)
  (%call-with-file 'call-with-input-file open-input-file path procedure))

;; Calls PROCEDURE on a port that writes the file, and closes that if it returns.
(define (call-with-output-file path procedure)
  (%call-with-file 'call-with-output-file open-output-file path procedure))

;; Calls THUNK with the file as the current input port.
(define (with-input-from-file path thunk)
  (%call-with-file 'with-input-from-file open-input-file path (%as-current current-input-port thunk)))

;; Calls THUNK with the file as the current output port.
(define (with-output-to-file path thunk)
  (%call-with-file 'with-output-to-file open-output-file path (%as-current current-output-port thunk)))

;; The arguments are checked first, since opening a file for output empties it.
(define (%call-with-file who open path procedure)
  (unless (string? path)
    (%wrong-argument who 0 "a string" path))
  (unless (procedure? procedure)
    (%wrong-argument who 1 "a procedure" procedure))
  (call-with-port (open path) procedure))

;; A procedure that calls `thunk` with its argument as the value of `parameter`. Anything but a procedure
;; is given back, to be refused.
(define (%as-current parameter thunk)
  (if (procedure? thunk)
      (lambda (port)
        (parameterize ((parameter port))
          (thunk)))
      thunk))
