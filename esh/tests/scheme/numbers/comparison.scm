;; Comparison is exact, also between an exact number and an inexact one.
(include "../report.inc")

(show (= 1 1 1) (< 1 2 3) (< 1 3 2) (>= 3 3 2) (<= 1/3 1/2 1) (= 1/2 0.5) (= 0.0 -0.0))
;> #t #t #f #t #t #t #t
(show (= 9007199254740993 9007199254740992.0) (> 9007199254740993 9007199254740992.0))
;> #f #t
(show (< 2305843009213693951 2305843009213693952.0) (= (expt 2 100) (expt 2.0 100)))
;> #t #t
(show (> (+ (expt 2 100) 1) (expt 2.0 100)) (= 1/3 (/ 1.0 3)) (> 1/10 0.1))
;> #t #f #f
(show (< (expt 10 400) +inf.0) (> (- (expt 10 400)) -inf.0) (> (expt 10 -400) 0.0))
;> #t #t #t
(show (= +nan.0 +nan.0) (< 1 +nan.0) (>= (expt 2 100) +nan.0) (<= +nan.0 1/2))
;> #f #f #f #f
(show (max 1 2 3) (max 3 2.0) (min 1/2 1) (min 1 +nan.0 0))
;> 3 3.0 1/2 +nan.0
(fails (< 2 1 'zero))
;> <: expected a real number as argument 3, got zero
