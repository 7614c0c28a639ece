(define (first-of x)
  (vector-ref x 0))
(define (measure x)
  (string-length x))
(measure (first-of (vector 5)))
;status 70
;! string-length: expected a string as argument 1, got 5
;! tail-argument.scm:4:3
