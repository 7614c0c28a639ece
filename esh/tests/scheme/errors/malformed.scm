(define (f)
  (let ((x)) x))
;status 70
;! malformed.scm:2:
;! (let ((x)) x))
