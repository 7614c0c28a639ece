(include "../report.inc")

(define-values (a b . others) (values 1 2 3 4))
(show a b others (let-values (((x y) (values b a)) (none (values))) (list x y none)))
;> 1 2 (3 4) (2 1 ())
(show (receive (only) 5 only) (call-with-values (lambda () (values)) list))
;> 5 ()
(fails (let-values (((x y) (values 1 2 3))) x))
;> expected 2 values, got 3
(fails (let-values (((x y . z) 1)) x))
;> expected at least 2 values, got 1

(define shape
  (case-lambda ((a) 'one) ((a b c d e f) (list f e d c b a)) ((a b . rest) rest)))
(show (shape 1) (shape 1 2) (shape 1 2 3 4 5) (shape 1 2 3 4 5 6) (length (apply shape (make-list 100000 0))))
;> one () (3 4 5) (6 5 4 3 2 1) 99998
(fails (shape))
;> shape: expected 1 or 6 or at least 2 arguments, got 0
(fails (apply + 1 2))
;> apply: expected a list, got 2
