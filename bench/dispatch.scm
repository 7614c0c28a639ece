;;; A call of a generic function with one type of receiver, beside a call of a plain procedure with the same body.

(define-class <counter> ())
(define-generic generic-step)
(define-method (generic-step (counter <counter>) total) (bitwise-xor total 7))
(define (plain-step counter total) (bitwise-xor total 7))

(define calls 100000000)

(define-syntax nanoseconds
  (syntax-rules ()
    ((_ step)
     (let ((counter (make <counter>)) (start (clock)))
       (do ((i 0 (+ i 1)) (total 0 (step counter total))) ((= i calls)))
       (/ (* 1e9 (- (clock) start)) CLOCKS_PER_SEC calls)))))

(let* ((plain (nanoseconds plain-step)) (generic (nanoseconds generic-step)))
  (printf "plain call %.2f ns, generic call %.2f ns, ratio %.2f\n" plain generic (/ generic plain)))
