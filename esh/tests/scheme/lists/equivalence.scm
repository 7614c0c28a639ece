;; eq?, eqv? and equal?, booleans and symbols.
(include "../report.inc")

(show (eq? 'a 'a) (eq? '() '()) (eq? (list 1) (list 1)) (eqv? "" 'a) (eqv? car car))
;> #t #t #f #f #t
(show (eqv? 2 2.0) (eqv? 0.0 -0.0) (eqv? +nan.0 (/ 0.0 0.0)) (eqv? 1/2 (/ 2 4)) (eqv? (expt 2 70) (expt 2.0 70)))
;> #f #f #t #t #f
(show (equal? '(1 #(2 "x" #u8(3))) (list 1 (vector 2 (string #\x) (bytevector 3)))))
;> #t
(show (equal? '(1) '(1.0)) (equal? #(1) #(1 2)) (equal? "a" "b") (equal? #u8(1) #(1)) (equal? '(1) 1))
;> #f #f #f #f #f
(show (not 0) (boolean? '()) (boolean=? #f #f #f) (boolean=? #t #t #f) (symbol=? 'a 'a 'b))
;> #f #f #t #f #f
(fails (boolean=? #t 1))
;> boolean=?: expected a boolean as argument 2, got 1
