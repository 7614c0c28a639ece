(define (even n) (if (= n 0) (car n) (+ 1 (odd (- n 1)))))
(define (odd n) (+ 1 (even (- n 1))))
(qsort (c-array "int" 2) 2 4 (lambda (a b) (+ 1 (even 20000))))
;! (those 2 calls, 10000 times)
;! C: qsort
;! folded.scm:3:1
;status 70
