(define (f)
  (+ 1 missing))
(f)
;status 70
;! unbound variable: missing
;! unbound.scm:2:8 in f
;! unbound.scm:3:1
