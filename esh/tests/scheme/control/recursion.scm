;; Deep recursion works, and endless recursion is an error that can be caught again and again.
;stress 5000000
(include "../report.inc")

(define (build n) (if (= n 0) '() (cons n (build (- n 1)))))
(show (length (build 1000000)))
;> 1000000
(define (forever n) (+ 1 (forever n)))
(fails (forever 0))
;> stack overflow: the recursion is too deep
(fails (dynamic-wind (lambda () #f) (lambda () (forever 0)) (lambda () (show 'unwound))))
;> unwound
;> stack overflow: the recursion is too deep
(with-exception-handler forever (lambda () (forever 0)))
;status 70
;! stack overflow
;! in forever
