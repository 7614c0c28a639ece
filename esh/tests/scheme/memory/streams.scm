;; A stream that a call walks is freed behind it, though the caller has had its head in hand.
;stress 50000
(include "peak.inc")

(define (from n) (cons (make-vector 100 n) (delay (from (+ n 1)))))
(define (element stream n) (if (= n 0) (car stream) (element (force (cdr stream)) (- n 1))))
(write (list (vector-ref (element (from 0) 300000) 0) (< (peak-megabytes) 70)))
;> (300000 #t)
