(include "../report.inc")

(define pair (list 1 2))
(define vector (make-vector 2 0))
(set! (car pair) 'a)
(set! (cadr pair) 'b)
(set! (vector-ref vector 1) pair)
(show vector)
;> #(0 (a b))

(define head (getter-with-setter car (lambda (pair value) (set-car! pair (list value)))))
(set! (head pair) 'c)
(show (head pair) (procedure? head) (eq? (setter car) set-car!))
;> (c) #t #t
(fails (set! (length pair) 3))
;> set!: expected a procedure that has a setter, got #<primitive length>
