(define (f x) (+ 1 (x 2)))
(f "text")
;status 70
;! expected a procedure to call, got "text"
;! not-a-procedure.scm:1:20
