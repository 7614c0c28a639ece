;; Powers and roots are exact wherever they can be.
(include "../report.inc")

(define (whole-root integer) (call-with-values (lambda () (exact-integer-sqrt integer)) list))
(show (expt 2 100) (expt 2/3 3) (expt -2 -3) (expt 0 0))
;> 1267650600228229401496703205376 8/27 -1/8 1
(show (expt 2.0 3) (expt -2.0 3) (expt 0.0 0) (expt 0 1.0) (expt 4 0.5) (expt -8 3.0))
;> 8.0 -8.0 1.0 0.0 2.0 -512.0
(show (expt 4 1/2) (expt 8/27 -2/3) (expt 0 1/3) (expt 2 1/2))
;> 2 9/4 0 1.4142135623730951
(define huge (+ (expt 10 30) 1))
(show (expt 1 huge) (expt -1 huge) (expt 0 huge) (expt -1.0 huge) (expt 2 (/ huge)))
;> 1 -1 0 -1.0 1.0
(show (sqrt 16) (sqrt 4/9) (sqrt 16.0) (sqrt 2) (sqrt -0.0) (sqrt (expt 10 40)))
;> 4 2/3 4.0 1.4142135623730951 -0.0 100000000000000000000
(show (< 3.162e200 (sqrt (expt 10 401)) 3.163e200) (< 3.162e-201 (sqrt (expt 10 -401)) 3.163e-201))
;> #t #t
(show (whole-root 0) (whole-root 17) (whole-root (+ (expt 10 40) 5)))
;> (0 0) (4 1) (100000000000000000000 5)
(fails (expt 0 -1))
;> expt: division by zero
(fails (exact-integer-sqrt -1))
;> exact-integer-sqrt: the integer must not be negative
