;; The predicates on numbers.
(include "../report.inc")

(show (number? 1) (number? 'a) (complex? 1/2) (real? 1.5))
;> #t #f #t #t
(show (rational? 1.5) (rational? +inf.0) (rational? "1"))
;> #t #f #f
(show (integer? 2.0) (integer? 2.5) (integer? 1/2) (integer? +inf.0) (integer? +nan.0) (integer? '()))
;> #t #f #f #f #f #f
(show (exact-integer? (expt 2 70)) (exact-integer? 2.0) (exact? 1/2) (inexact? 1/2))
;> #t #f #t #f
(show (finite? (expt 10 400)) (infinite? -inf.0) (infinite? +nan.0) (nan? +nan.0) (nan? 1))
;> #t #t #f #t #f
(show (zero? -0.0) (positive? 1/2) (negative? -0.0) (positive? +nan.0) (negative? (- (expt 2 70))))
;> #t #t #f #f #t
(show (odd? -3) (even? 0) (odd? 3.0) (even? 1e300) (odd? (- 1 (expt 2 70))))
;> #t #t #t #t #t
(fails (odd? 1.5))
;> odd?: expected an integer as argument 1, got 1.5
(fails (zero? #f))
;> zero?: expected a number as argument 1, got #f
