;; Exponentials, logarithms and trigonometry.
(include "../report.inc")

(define (thousandths number) (exact (round (* number 1000))))
(show (exp 0) (log 1) (sin 0) (cos 0) (tan 0) (asin 0) (acos 1) (atan 0) (atan 0 2))
;> 1 0 0 1 0 0 0 0 0
(show (exp 0.0) (log 1.0) (log 0) (log 1000 10) (log 8 2))
;> 1.0 0.0 -inf.0 3.0 3.0
(show (map thousandths (list (exp 1) (log 2) (log 9 3) (log (expt 10 400)))))
;> (2718 693 2000 921034)
(show (map thousandths (list (sin 1) (cos 1) (tan 1) (asin 1) (acos -1) (atan 1))))
;> (841 540 1557 1571 3142 785)
(show (map thousandths (list (atan 1 0) (atan 0 -1) (atan -0.0 -1.0) (atan -1 -1))))
;> (1571 3142 -3142 -2356)
(fails (atan 0 0))
;> atan: the origin has no angle
