(define-syntax first (syntax-rules () ((_ x) (car x))))
(display
  (first 7))
;status 70
;! car: expected a pair as argument 1, got 7
;! in-macro.scm:3:3
