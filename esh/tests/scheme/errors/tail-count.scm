(define (two a b) a)
(define (caller)
  (two 1))
(caller)
;status 70
;! two: expected 2 arguments, got 1
;! tail-count.scm:3:3
