;; Doubles behave alike whether they are immediate or boxed.
(include "../report.inc")

(show 2e77 3e77 2e-77 1e-77)
;> 2.0e+77 3.0e+77 2.0e-77 1.0e-77
(show (* 2e77 2) (/ 4e77 2) (/ 2e-77 2) (* 1e-77 2))
;> 4.0e+77 2.0e+77 1.0e-77 2.0e-77
(show (eqv? 4e77 (* 2e77 2)) (equal? '(1e-77) (list (/ 2e-77 2))) (memv 1e300 (list 1 (* 1e300 1))))
;> #t #t (1.0e+300)
(show (< 2e77 3e77) (< 1e-77 2e-77) (max 2e77 3e77) (zero? 5e-324))
;> #t #t 3.0e+77 #f
(show (* 1.7976931348623157e308 2) (/ 5e-324 2) (- 5e-324))
;> +inf.0 0.0 -5.0e-324
(show (integer? 3e77) (inexact? 3e77) (= (exact 3e77) 3e77) (inexact (exact 5e-324)))
;> #t #t #t 5.0e-324
