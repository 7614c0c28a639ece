;; equal? ends on cycles, and takes no longer for sharing.
(include "../report.inc")

(define (ring . items)
  (set-cdr! (list-tail items (- (length items) 1)) items)
  items)
(show (equal? (ring 1 2) (ring 1 2 1 2)) (equal? (ring 1 2) (ring 1 2 1)))
;> #t #f
(show (equal? (ring 1) (append (make-list 5000 1) (ring 2))))
;> #f
(define (self-vector size)
  (let ((vector (make-vector size)))
    (vector-fill! vector vector)
    vector))
(show (equal? (self-vector 100000) (self-vector 100000)))
;> #t
(define (doubled depth leaf)
  (if (= depth 0) leaf (doubled (- depth 1) (cons leaf leaf))))
(show (equal? (doubled 200 'a) (doubled 200 'a)) (equal? (doubled 200 'a) (doubled 200 'b)))
;> #t #f
