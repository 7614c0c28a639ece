;;; Allocation: 2 GB of pairs that die at once.

(define latest #f)

(do ((i 0 (+ i 1))) ((= i 134217728))
  (set! latest (cons i i)))

(display latest)
