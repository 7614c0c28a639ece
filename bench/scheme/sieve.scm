;;; Vectors and integers in loops.

(define (count-primes limit)
  (let ((crossed (make-vector limit #f)))
    (do ((candidate 2 (+ candidate 1))
         (count 0 (if (vector-ref crossed candidate)
                      count
                      (do ((multiple (* candidate candidate) (+ multiple candidate)))
                          ((>= multiple limit) (+ count 1))
                        (vector-set! crossed multiple #t)))))
        ((= candidate limit) count))))

(display (do ((round 0 (+ round 1)) (sum 0 (+ sum (count-primes 50000)))) ((= round 1000) sum)))
