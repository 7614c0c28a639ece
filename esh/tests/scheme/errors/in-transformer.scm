(define-syntax (first form) (car form))
(display
  (first 7))
;status 70
;! car: expected a pair as argument 1, got #<syntax (first 7)>
;! in-transformer.scm:3:3 in the expansion of first
