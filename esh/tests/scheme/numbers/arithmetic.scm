;; Sums, differences, products and quotients keep exact operands exact.
(include "../report.inc")

(show (+) (+ 1) (+ 1 2 3) (*) (* 2 3 4) (- 5) (- 10 1 2))
;> 0 1 6 1 24 -5 7
(show (/ 2) (/ 12 2 3) (/ 6 4) (/ 6 -4))
;> 1/2 2 3/2 -3/2
(show (+ 1/2 1/3) (+ 1/2 1/2) (* 2/3 3/2) (- 1/2 1) (/ 1/2 1/4))
;> 5/6 1 1 -1/2 2
(show (+ 1 0.5) (* 0 1.5) (- 1/2 0.25) (/ 1 4.0))
;> 1.5 0.0 0.25 0.25
(show (+ -0.0) (- 0.0) (/ 1 0.0) (/ -1 0.0) (/ 0.0 0.0))
;> -0.0 -0.0 +inf.0 -inf.0 +nan.0
(show (abs -7) (abs -1/2) (abs -0.0) (square 1/3) (square -1.5))
;> 7 1/2 0.0 1/9 2.25
(fails (/ 1 0))
;> /: division by zero
(fails (/ 1.0 0))
;> /: division by zero
(fails (+ 1 'one))
;> +: expected a number as argument 2, got one
(fails (apply - '(1 2 "3")))
;> -: expected a number as argument 3, got "3"
(fails (apply * '(#t)))
;> *: expected a number as argument 1, got #t
