;stress 100000
(define-syntax (again form) #'(again))
(again)
;status 70
;! expansion takes too long
;! runaway-transformer.scm:3:1
