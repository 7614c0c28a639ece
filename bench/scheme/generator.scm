;;; Continuations: a million switches with a generator that is ten thousand frames deep.

(define consumer #f)
(define producer #f)

(define (yield value)
  (call/cc (lambda (resume) (set! producer resume) (consumer value))))

(define (produce depth)
  (if (= depth 0)
      (let count ((i 0)) (yield i) (count (+ i 1)))
      (+ 1 (produce (- depth 1)))))

(define (next)
  (call/cc (lambda (return)
             (set! consumer return)
             (if producer (producer #f) (produce 10000)))))

(display (do ((i 0 (+ i 1)) (sum 0 (+ sum (next)))) ((= i 1000000) sum)))
