(define (inner n) (if (= n 0) (car n) (+ 1 (inner (- n 1)))))
(define (middle n) (+ 1 (call/cc (lambda (k) (+ 1 (inner n))))))
(define numbers (c-array "int" 2))
(qsort numbers 2 4 (lambda (a b) (+ 1 (middle 20))))
;status 70
;! backtrace.scm:1:31 in inner
;! backtrace.scm:1:44 in inner (20 times)
;! backtrace.scm:2:25 in middle
;! backtrace.scm:4:39
;! backtrace.scm:4:1
