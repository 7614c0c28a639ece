;; A native frame that a continuation has captured outlasts the code that it was compiled to.
(include "../report.inc")

(define saved #f)
(define (helper x) (* x 2))
(define (work x capture?)
  (let ((y (if capture? (call/cc (lambda (k) (set! saved k) 1)) 1)))
    (+ (helper x) y)))
(do ((i 0 (+ i 1))) ((= i 6000)) (work i (even? i)))
(show (work 10 #t))
;> 21
(define (helper x) (- x))
(collect-garbage)
(saved 0.5)
;> -9.5
