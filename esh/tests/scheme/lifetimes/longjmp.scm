(include "../report.inc")
(c-include "jumper.h" #:link "./libjumper.so")
(define level (make-parameter 'outside))
(define (throw-from-deep n)
  (parameterize ((level 'inside))
    (guard (problem (#t 'stale-handler))
      (qsort (c-array "int" '(2 1)) 2 4 (lambda (a b) (throw n))))))

(show (do ((i 0 (+ i 1)) (sum 0 (+ sum (protect (lambda () (throw-from-deep 3)))))) ((= i 6000) sum)) (level))
;> 18000 outside
(collect-garbage)
(show (protect (lambda () (throw (+ 1 (protect (lambda () (throw-from-deep 4))))))))
;> 5
(show (guard (problem (#t problem)) (protect (lambda () (protect (lambda () (throw-from-deep 1))) (raise 'after)))))
;> after
