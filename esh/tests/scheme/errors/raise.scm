(define (give-up)
  (raise (list 1 "two")))
(give-up)
;status 70
;! uncaught exception: (1 "two")
;! raise.scm:2:3
