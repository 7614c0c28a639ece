;; A hot call of a generic function follows its types and its methods.
;stress 5000
(include "../report.inc")

(define-class <shape> ())
(define-class <circle> (<shape>))
(define-generic size)
(define-method (size (shape <shape>) (scale <integer>)) scale)
(define-method (size (shape <shape>) (scale <real>)) (- scale))

(define (sum shape scale midway)
  (do ((i 0 (+ i 1)) (total 0 (+ total (size shape scale)))) ((= i 100000) total)
    (when (= i 50000) (midway))))
(define circle (make <circle>))
(show (sum circle 1 list) (sum circle 0.5 list))
;> 100000 -50000.0
(show (sum circle 1 (lambda () (eval '(define-method (size (shape <circle>) (scale <integer>)) (* 3 (next-method)))))))
;> 200000
(show (sum (make <shape>) 1 list))
;> 100000
