;; Any procedure can be given a setter, as in SRFI 17, also after its callers have become native.
(include "../report.inc")

(define store (vector 0 0))
(define (slot) (vector-ref store 0))
(set! (setter slot) (lambda (value) (vector-set! store 0 value)))
(define (fill count) (do ((i 0 (+ i 1))) ((> i count)) (set! (slot) i)))
(fill 10000)
(collect-garbage)
(set! (setter slot) (lambda (value) (vector-set! store 1 value)))
(fill 7)
(show store)
;> #(10000 7)
(fails (set! (setter car) set-cdr!))
;> set!: cannot change the setter that was made with #<primitive car>
(fails (set! (setter slot) 1))
;> set! of setter: expected a procedure as argument 2, got 1
