;; Division of integers, for every pair of signs.
(include "../report.inc")

(define (both divide dividend divisor) (call-with-values (lambda () (divide dividend divisor)) list))
(show (both floor/ 7 2) (both floor/ -7 2) (both floor/ 7 -2) (both floor/ -7 -2))
;> (3 1) (-4 1) (-4 -1) (3 -1)
(show (both truncate/ 7 2) (both truncate/ -7 2) (both truncate/ 7 -2) (both truncate/ -7 -2))
;> (3 1) (-3 -1) (-3 1) (3 -1)
(show (floor-quotient -7 2) (floor-remainder -7 2) (truncate-quotient -7 2) (truncate-remainder -7 2))
;> -4 1 -3 -1
(show (quotient 7.0 2) (remainder -7 2.0) (modulo -7.0 2.0) (modulo 1e20 7))
;> 3.0 -1.0 1.0 2.0
(show (both floor/ (- (expt 10 20)) 7) (modulo -1 (expt 10 20)))
;> (-14285714285714285715 5) 99999999999999999999
(show (gcd) (gcd 0 0) (gcd 32 -36) (gcd 12.0 18) (gcd 0.0 0) (gcd (expt 2 100) (expt 6 5)))
;> 0 0 4 6.0 0.0 32
(show (lcm) (lcm 32 -36) (lcm 4 6.0) (lcm 0 5) (lcm 5 0 0) (lcm (expt 2 64) 3))
;> 1 288 12.0 0 0 55340232221128654848
(show (gcd 0.0 (expt 10 400) 0) (gcd 0.0 (expt 10 400) 15) (lcm 1.0 (expt 10 400) 0))
;> +inf.0 5.0 0.0
(fails (modulo 1 0))
;> modulo: division by zero
(fails (quotient (expt 2 100) 0.0))
;> quotient: division by zero
(fails (remainder 1/2 2))
;> remainder: expected an integer as argument 1, got 1/2
