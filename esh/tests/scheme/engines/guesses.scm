;; Hot code stays right when a type changes, an integer overflows or a global is redefined.
;stress 2000
(include "../report.inc")

(define (step x) (+ x 1))
(define (walk x n) (if (= n 0) x (walk (step x) (- n 1))))
(show (walk 0 20000) (walk 0.5 20000) (walk (- (expt 2 61) 10000) 20000) (walk 1/2 10))
;> 20000 20000.5 2305843009213703952 21/2
(set! step (lambda (x) (- x 1)))
(show (walk 0 20000))
;> -20000

;; The change comes in the middle of a running loop.
(define scale 1)
(show (do ((i 0 (+ i 1)) (sum 0 (+ sum scale))) ((= i 30000) sum)
        (case i ((10000) (set! scale 0.5)) ((20000) (set! scale 1/4)))))
;> 17500.0

;; A double that leaves the immediate range while it is unboxed.
(show (do ((i 0 (+ i 1)) (x 1.0 (if (< i 10000) x (* x 0.5))) (kept #f (if (= i 10900) (list x) kept)))
          ((= i 11100) (list x (= (car kept) (inexact (/ (expt 2 900))))))))
;> (0.0 #t)

(define (sum items) (do ((items items (cdr items)) (sum 0 (+ sum (car items)))) ((null? items) sum)))
(show (sum (make-list 20000 2)))
;> 40000
(fails (sum (append (make-list 20000 2) '(x))))
;> +: expected a number as argument 2, got x
(fails (sum (append (make-list 20000 2) 7)))
;> cdr: expected a pair as argument 1, got 7
