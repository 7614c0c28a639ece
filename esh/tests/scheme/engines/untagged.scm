;; Native code may hold a new object across a call by its shifted address alone. The box of `a` is one here.
;stress 1
(define (f a b)
  (define (g unused y)
    (+ (letrec ((p (lambda (n x z) (if n a 1))) (q (lambda (n z) (p (- n 1) z y)))) (q 2 a)) y))
  (+ (letrec ((p 1) (q (set! a -1))) 2)
     (g ((lambda* (x #:key (k 4)) +) a #:k ((lambda* (x #:key (k 4)) a) a #:k b)) 1)))
(write (do ((i 0 (+ i 1)) (sum 0 (+ sum (f 0 0) (f 5 -1) (f 1 4)))) ((= i 100) sum)))
;> 600
