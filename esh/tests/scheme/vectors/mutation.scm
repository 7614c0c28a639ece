;; Copying within a vector works in both directions.
(include "../report.inc")

(define items (vector 1 2 3 4 5))
(vector-copy! items 1 items 0 3)
(show items)
;> #(1 1 2 3 5)
(vector-copy! items 0 items 2)
(show items)
;> #(2 3 5 3 5)
(vector-fill! items 0 3)
(set! (vector-ref items 0) 'a)
(vector-copy! items 5 #())
(show items)
;> #(a 3 5 0 0)
(fails (vector-copy! items 4 #(1 2)))
;> vector-copy!: 2 elements do not fit at index 4 of length 5
(fails (vector-set! items 5 0))
;> vector-set!: index 5 is out of range for length 5
