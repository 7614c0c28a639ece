(display "never printed")
(define (f x)
  (+ x 1)
;status 70
;! unclosed.scm:2:1
