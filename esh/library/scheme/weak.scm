;;; Weak references.

(define-record-type weak-box
  (%make-weak-box ephemeron)
  weak-box?
  (ephemeron %weak-box-ephemeron))

;; A box that does not keep OBJECT alive.
(define (make-weak-box object)
  (%make-weak-box (make-ephemeron object #f)))

;; What a weak box holds, unless that has been collected.
(define weak-box-value
  (case-lambda
    ((box) (weak-box-value box #f))
    ((box default)
     ;; The key is taken first, so that it cannot be collected between the two questions.
     (let* ((ephemeron (%weak-box-ephemeron box))
            (object (ephemeron-key ephemeron)))
       (if (and (not object) (ephemeron-broken? ephemeron)) default object)))))
