;;; Finding the element of a given rank, in expected linear time and at worst in that of a sort.

(define (swap! items left right)
  (let ((item (vector-ref items left)))
    (vector-set! items left (vector-ref items right))
    (vector-set! items right item)))

;; Puts at `goal` what a sort of the range would, with nothing greater before it and nothing less after it.
;; When the pivots have been unlucky for too long, it sorts what is left.
(define (place! less? items goal start end)
  (let narrow ((start start) (end end) (tries (* 2 (integer-length (- end start)))))
    (if (= tries 0)
        (vector-sort! less? items start end)
        (let ((pivot (vector-ref items (+ start (remainder (%eqv-hash (+ start end)) (- end start))))))
          ;; What is below `low` is less than the pivot, and what is from `high` on is greater.
          (let divide ((low start) (next start) (high end))
            (cond ((= next high)
                   (cond ((< goal low) (narrow start low (- tries 1)))
                         ((>= goal high) (narrow high end (- tries 1)))))
                  ((less? (vector-ref items next) pivot)
                   (swap! items low next)
                   (divide (+ low 1) (+ next 1) high))
                  ((less? pivot (vector-ref items next))
                   (swap! items next (- high 1))
                   (divide low next (- high 1)))
                  (else (divide low (+ next 1) high))))))))

(define (check-rank who rank limit)
  (unless (and (exact-integer? rank) (<= 0 rank) (< rank limit))
    (%wrong-argument who 2 (string-append "a rank below " (number->string limit)) rank)))

(define/range (vector-select! less? items rank) (start end check-vector 1 items)
  (check-rank 'vector-select! rank (- end start))
  (place! less? items (+ start rank) start end)
  (vector-ref items (+ start rank)))

(define/range (vector-separate! less? items count) (start end check-vector 1 items)
  (check-rank 'vector-separate! count (+ (- end start) 1))
  (when (< count (- end start))
    (place! less? items (+ start count) start end)))

(define (arithmetic-mean left right) (/ (+ left right) 2))

(define (median count element-of-rank empty mean)
  (let ((middle (quotient count 2)))
    (cond ((= count 0) empty)
          ((odd? count) (element-of-rank middle))
          (else (mean (element-of-rank (- middle 1)) (element-of-rank middle))))))

(define/optional (vector-find-median less? items empty (mean arithmetic-mean))
  (let* ((count (check-vector 'vector-find-median 1 items))
         (copy (vector-copy items)))
    (median count (lambda (rank) (vector-select! less? copy rank)) empty mean)))

(define/optional (vector-find-median! less? items empty (mean arithmetic-mean))
  (let ((count (check-vector 'vector-find-median! 1 items)))
    (vector-sort! less? items)
    (median count (lambda (rank) (vector-ref items rank)) empty mean)))
