;; Making vectors and taking them apart.
(include "../report.inc")

(show (vector) (make-vector 2 'a) (vector-length (make-vector 0)) (vector-ref #(a b) 1))
;> #() #(a a) 0 b
(show (vector->list #(1 2 3) 1) (list->vector '(1 2)) (vector-copy #(1 2 3) 1 2) (vector-copy #(1) 1))
;> (2 3) #(1 2) #(2) #()
(show (vector-append) (vector-append #(1) #() #(2 3)))
;> #() #(1 2 3)
(show (vector-map + #(1 2 3) #(10 20)) (vector-map - #()))
;> #(11 22) #()
(define sum 0)
(vector-for-each (lambda (digit) (set! sum (+ (* sum 10) digit))) #(1 2 3))
(show sum)
;> 123
(fails (vector-ref #(a b) 2))
;> vector-ref: index 2 is out of range for length 2
(fails (vector-ref #(a b) -1))
;> vector-ref: expected an index or count as argument 2, got -1
(fails (vector-ref #(a b) 1.0))
;> vector-ref: expected an index or count as argument 2, got 1.0
(fails (vector-copy #(1) 2))
;> vector-copy: index 2 is out of range for length 1
(fails (vector-map - '(1)))
;> vector-map: expected a vector as argument 2, got (1)
(fails (make-vector (expt 2 60)))
;> make-vector: out of memory for an object of that size
