;;; Promises.
;;;
;;; A promise points to a cell: (#t . value), or (#f . thunk) where the thunk gives another promise.
;;; Forcing makes that other promise share the cell, so a chain of delay-force runs in constant space.

(define-record-type promise
  (%make-promise cell)
  promise?
  (cell %promise-cell %set-promise-cell!))

;; A promise to force the promise that EXPRESSION gives. A chain of these takes no stack.
(define-syntax delay-force
  (syntax-rules ()
    ((_ expression)
     (%make-promise (cons #f (lambda () expression))))))

;; A promise to evaluate EXPRESSION, once, when it is forced.
(define-syntax delay
  (syntax-rules ()
    ((_ expression)
     (delay-force (%make-promise (cons #t expression))))))

;; A promise that already has VALUE; or VALUE itself, if that is a promise.
(define (make-promise value)
  (if (promise? value)
      value
      (%make-promise (cons #t value))))

;; The value of a promise, which is computed the first time.
(define (force object)
  (if (promise? object)
      (let advance ()
        (let ((cell (%promise-cell object)))
          (if (car cell)
              (cdr cell)
              (begin (%adopt-promise! object (make-promise ((cdr cell))))
                     (advance)))))
      object))

;; The thunk may itself have forced the promise, and then that earlier value stands.
(define (%adopt-promise! waiting next)
  (let ((cell (%promise-cell waiting))
        (next-cell (%promise-cell next)))
    (unless (car cell)
      (set-car! cell (car next-cell))
      (set-cdr! cell (cdr next-cell))
      (%set-promise-cell! next cell))))
