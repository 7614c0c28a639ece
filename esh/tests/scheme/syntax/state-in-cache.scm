;; A macro and the code fill one cache.
(define known '())
(define computed 0)
(define (square-of n)
  (cond ((assv n known) => cdr)
        (else (set! computed (+ computed 1))
              (set! known (cons (cons n (* n n)) known))
              (* n n))))
(define-syntax (squared form) (square-of (cadr (syntax->datum form))))

(display (list (square-of 2) (squared 3)))
(display (list (squared 2) (square-of 3) computed))
(newline)
;> (4 9)(4 9 2)
