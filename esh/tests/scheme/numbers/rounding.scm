;; Rounding, exactness and the parts of a fraction.
(include "../report.inc")

(show (map floor '(-7/2 7/2 -3.5 3)) (map ceiling '(-7/2 7/2 -3.5 3)))
;> (-4 3 -4.0 3) (-3 4 -3.0 3)
(show (map truncate '(-7/2 7/2 -3.5)) (map round '(0.5 1.5 2.5 -2.5 +inf.0)))
;> (-3 3 -3.0) (0.0 2.0 2.0 -2.0 +inf.0)
(show (map round '(1/2 3/2 5/2 -1/2 -5/2 -7/2 5/3)))
;> (0 2 2 0 -2 -4 2)
(show (exact 2.0) (exact 0.25) (exact -0.0) (exact 1e20) (inexact 1/4) (inexact (expt 10 400)))
;> 2 1/4 0 100000000000000000000 0.25 +inf.0
(show (numerator 6/4) (denominator 6/4) (denominator 0) (numerator -0.75) (denominator 0.75))
;> 3 2 1 -3.0 4.0
(show (rationalize 3/10 1/10) (rationalize -3/10 -1/10) (rationalize 0.3 1/10))
;> 1/3 -1/3 0.3333333333333333
(show (rationalize 1/4 1/4) (rationalize 3/4 1/4) (rationalize 5/7 0))
;> 0 1 5/7
(show (rationalize +inf.0 1) (rationalize 1 +inf.0) (rationalize +inf.0 +inf.0))
;> +inf.0 0.0 +nan.0
(fails (exact +nan.0))
;> exact: expected a finite number as argument 1, got +nan.0
