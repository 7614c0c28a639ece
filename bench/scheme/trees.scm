;;; Allocation beside live data: short-lived trees, while a large one is kept.

(define (grow depth)
  (if (= depth 0) (cons #f #f) (cons (grow (- depth 1)) (grow (- depth 1)))))

(define (size tree)
  (if (car tree) (+ 1 (size (car tree)) (size (cdr tree))) 1))

(define kept (grow 20))

(display (do ((round 0 (+ round 1)) (sum 0 (+ sum (size (grow 15))))) ((= round 300) (+ sum (size kept)))))
