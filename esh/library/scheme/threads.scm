;;; The exceptions of SRFI 18, which are conditions of four kinds.

(define (%is-of-kind? kind object)
  (and (error-object? object) (eq? (cadr (condition->plist object)) kind)))

(define (join-timeout-exception? object) (%is-of-kind? 'join-timeout object))
(define (abandoned-mutex-exception? object) (%is-of-kind? 'abandoned-mutex object))
(define (terminated-thread-exception? object) (%is-of-kind? 'terminated-thread object))
(define (uncaught-exception? object) (%is-of-kind? 'uncaught object))

(define (uncaught-exception-reason exception)
  (unless (uncaught-exception? exception)
    (%wrong-argument 'uncaught-exception-reason 0 "an uncaught exception" exception))
  (car (error-object-irritants exception)))

(define (current-exception-handler)
  (let ((handlers (%handlers)))
    (if (pair? handlers)
        (car handlers)
        (lambda (object) (%abandon (%failure object 0))))))
