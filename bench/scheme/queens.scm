;;; Lists and local procedures that search.

(define (solutions size)
  (define (safe? column placed distance)
    (or (null? placed)
        (and (not (= (car placed) column))
             (not (= (abs (- (car placed) column)) distance))
             (safe? column (cdr placed) (+ distance 1)))))
  (define (extend placed row)
    (if (= row size)
        1
        (do ((column 0 (+ column 1))
             (count 0 (if (safe? column placed 1) (+ count (extend (cons column placed) (+ row 1))) count)))
            ((= column size) count))))
  (extend '() 0))

(display (solutions 12))
