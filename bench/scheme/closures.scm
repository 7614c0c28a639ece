;;; Closures that are made, composed and called once.

(define (adder amount) (lambda (number) (+ number amount)))
(define (then first second) (lambda (number) (second (first number))))

(define (total count)
  (do ((i 0 (+ i 1)) (sum 0 (remainder ((then (adder i) (adder 3)) sum) 1000003))) ((= i count) sum)))

(display (total 10000000))
