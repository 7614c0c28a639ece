;; Complex numbers, exact and inexact.
(include "../report.inc")

(show 1+2i -i +i 1/2-3/4i 1.5+2i 1+0i 1+0.0i +inf.0-nan.0i 1e2+1e-2i #x10+ai #i1+i #e.5+.25i 2@0 '(+ - +i+ 1+i2))
;> 1+2i -i +i 1/2-3/4i 1.5+2.0i 1 1.0+0.0i +inf.0+nan.0i 100.0+0.01i 16+10i 1.0+1.0i 1/2+1/4i 2 (+ - +i+ 1+i2)
(show (+ 1+2i 3-2i) (- 1+2i) (- 1 +i) (* +i +i) (* 1+2i 3+4i) (/ 1+2i 3+4i) (/ +i) (/ 1.0+2i 2) (square 1+i))
;> 4 -1-2i 1-i -1 -5+10i 11/25+2/25i -i 0.5+1.0i +2i
(show (* 2 +inf.0+1.0i) (+ 1 1.0-0.0i) (/ 1e300+1e300i 1e300+1e300i))
;> +inf.0+2.0i 2.0-0.0i 1.0+0.0i
(show (= 1+2i 1.0+2.0i) (= 1 1.0+0.0i) (eqv? 1+2i 1+2i) (eqv? 1+2i 1.0+2.0i) (eqv? 1.0+0.0i 1.0) (zero? 0.0+0.0i))
;> #t #t #t #f #f #t
(show (real? 1+0i) (real? 1+0.0i) (complex? +i) (rational? +i) (integer? +i) (exact? +i) (nan? 1+nan.0i) (finite? 1+inf.0i))
;> #t #f #t #f #f #t #t #f
(show (magnitude 3+4i) (magnitude -5) (magnitude 1e300+1e300i) (angle -1) (angle 1) (angle +i) (make-polar 2 0))
;> 5 5 1.4142135623730952e+300 3.141592653589793 0 1.5707963267948966 2
(show (exact 1.5+0.0i) (exact .5-2i) (inexact 1/2+i) (real-part 1.5) (imag-part 1.5))
;> 3/2 1/2-2i 0.5+1.0i 1.5 0
(show (sqrt -4) (sqrt -4.0) (sqrt -3-4i) (sqrt +2i) (sqrt -1.0-0.0i) (sqrt -1/4))
;> +2i 0.0+2.0i 1-2i 1+i 0.0+1.0i +1/2i
(show (expt +i 2) (expt 1+i -2) (expt +i (expt 10 30)) (expt -4 3/2) (expt 0 1+i) (expt +i +i))
;> -1 -1/2i 1 -8i 0 0.20787957635076193+0.0i
(show (log -0.0) (log -1) (asin 2) (acos 2) (atan -2i))
;> -inf.0+3.141592653589793i 0.0+3.141592653589793i 1.5707963267948966-1.3169578969248166i 0.0+1.3169578969248166i -1.5707963267948966-0.5493061443340549i
(show (number->string 10-11i 16) (string->number (number->string 0.5-0.25i 2) 2))
;> "a-bi" 0.5-0.25i

(fails (< +i 1))
;> <: expected a real number as argument 1, got +i
(fails (/ +i 0))
;> /: division by zero
(fails (expt 1+i (expt 10 12)))
;> expt: the result would have more than 268435456 bits
(fails (atan +i))
;> atan: no angle has the tangent +i or -i
