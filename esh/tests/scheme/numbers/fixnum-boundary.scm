;; Integers cross between 62 bits and bignums, and each has only one form.
(include "../report.inc")

(define greatest 2305843009213693951)
(define least -2305843009213693952)
(show (+ greatest 1) (- least 1))
;> 2305843009213693952 -2305843009213693953
(show (- least) (abs least) (* least -1))
;> 2305843009213693952 2305843009213693952 2305843009213693952
(show (quotient least -1) (/ least -1) (gcd least 0))
;> 2305843009213693952 2305843009213693952 2305843009213693952
(show (eq? (- (+ greatest 1) 1) greatest) (eq? (- (- least)) least))
;> #t #t
(show (* greatest greatest))
;> 5316911983139663487003542222693990401
(show (* 2 greatest) (* 4 least))
;> 4611686018427387902 -9223372036854775808
(show (eqv? (+ greatest 1) (+ greatest 1)) (< greatest (+ greatest 1)) (> least (- least 1)))
;> #t #t #t
(show (expt 2 60) (expt 2 61) (expt -2 63))
;> 1152921504606846976 2305843009213693952 -9223372036854775808
(show (exact 2305843009213693952.0) (eq? (exact -2305843009213693952.0) least))
;> 2305843009213693952 #t
(show (eq? (bitwise-not greatest) least) (arithmetic-shift 1 61) (eq? (arithmetic-shift -1 61) least))
;> #t 2305843009213693952 #t
