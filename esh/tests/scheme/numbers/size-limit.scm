;; A product, power or shift may have 2^28 bits and no more.
(include "../report.inc")

(define limit (expt 2 28))
(define largest (arithmetic-shift 1 (- limit 1)))
(show (integer-length largest) (= largest (expt 2 (- limit 1))) (= largest (* largest 1)))
;> 268435456 #t #t
(fails (arithmetic-shift 1 limit))
;> arithmetic-shift: the result would have more than 268435456 bits
(fails (expt 2 limit))
;> expt: the result would have more than 268435456 bits
(fails (* largest 2))
;> *: the result would have more than 268435456 bits
(fails (expt 1/3 (expt 10 30)))
;> expt: the result would have more than 268435456 bits
(fails (arithmetic-shift 1 (expt 10 30)))
;> arithmetic-shift: the result would have more than 268435456 bits
