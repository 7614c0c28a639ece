;stress 100000
(define-syntax (again form) (syntax-case form () ((_ part ...) #'(again 1 part ...))))
(again)
;status 70
;! expansion takes too long
;! runaway-transformer.scm:3:1
