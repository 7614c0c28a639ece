;;; Step 1: all in Scheme.

(define (escape-time x0 y0 limit)
  (do ((x 0.0 (+ (- (* x x) (* y y)) x0))
       (y 0.0 (+ (* 2.0 x y) y0))
       (count 0 (+ count 1)))
      ((or (= count limit) (> (+ (* x x) (* y y)) 4.0)) count)))

(include "picture.scm")
