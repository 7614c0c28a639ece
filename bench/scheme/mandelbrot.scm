;;; Doubles in nested loops.

(define (escapes? x y)
  (let iterate ((re 0.0) (im 0.0) (turns 0))
    (cond ((= turns 200) #f)
          ((> (+ (* re re) (* im im)) 4.0) #t)
          (else (iterate (+ (- (* re re) (* im im)) x) (+ (* 2.0 re im) y) (+ turns 1))))))

(define (count-inside size)
  (do ((row 0 (+ row 1))
       (count 0 (do ((column 0 (+ column 1))
                     (count count (if (escapes? (- (/ (* 3.0 column) size) 2.0) (- (/ (* 2.0 row) size) 1.0))
                                      count
                                      (+ count 1))))
                    ((= column size) count))))
      ((= row size) count)))

(display (count-inside 1000))
