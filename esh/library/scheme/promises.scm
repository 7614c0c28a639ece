;;; Promises.
;;;
;;; A promise points to a cell: (#t . value), or (#f . thunk) where the thunk gives another promise.
;;; Forcing makes that other promise share the cell, so a chain of delay-force runs in constant space.

(define-record-type promise
  (%make-promise cell)
  promise?
  (cell %promise-cell %set-promise-cell!))

(define-syntax delay-force
  (syntax-rules ()
    ((_ expression)
     (%make-promise (cons #f (lambda () expression))))))

(define-syntax delay
  (syntax-rules ()
    ((_ expression)
     (delay-force (%make-promise (cons #t expression))))))

(define (make-promise value)
  (if (promise? value)
      value
      (%make-promise (cons #t value))))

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
