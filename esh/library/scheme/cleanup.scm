;;; Giving something back exactly once, however control leaves.
;;;
;;; A `guard` that declines leaves an extent and enters it again, so `dynamic-wind` alone would free twice.

;; Gives the values of EXPRESSION, and runs the cleanup once, however control leaves.
(define-syntax unwind-protect
  (syntax-rules ()
    ((_ expression cleanup more ...)
     (%unwind-protect (lambda () expression) (lambda () cleanup more ...)))))

(define (%unwind-protect body cleanup)
  (let ((is-clean #f))
    (dynamic-wind values
                  (lambda ()
                    (let ((result (body)))
                      (when is-clean
                        (error "unwind-protect: control came back after the cleanup had run"))
                      result))
                  (lambda ()
                    (unless is-clean
                      (set! is-clean #t)
                      (cleanup))))))
