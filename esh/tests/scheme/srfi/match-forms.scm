;; The forms around the patterns of `match`, in a program that imports only them.
(import (scheme base) (scheme write) (scheme eval)
        (only (esh) match match-lambda* match-let match-let* match-letrec))
(include "../report.inc")

(show (match 3 ((? odd? n) (=> next) (if (> n 5) 'big (next))) (n (define twice (* 2 n)) twice)))
;> 6
(show ((match-lambda* ((x) 'one) ((x y) (+ x y))) 1 2))
;> 3
(show (match-let (((a . b) '(1 . 2)) (#(c) '#(3))) (list a b c)) (match-let* (((a b) '(1 2)) (a (+ a b))) a))
;> (1 2 3) 3
(show (match-let sum (((x . rest) '(1 2 3)) (total 0)) (if (null? rest) (+ x total) (sum rest (+ x total)))))
;> 6
(show (match-letrec (((ping pong) (list (lambda (n) (if (= n 0) 'ping (pong (- n 1))))
                                       (lambda (n) (ping n)))))
        (pong 3)))
;> ping
(fails (match '(1 2) ((x) x)))
;> match: no pattern matches (1 2)

;; The value is computed once, the user's names are safe, and a body is in tail position.
(let ((count 0) (value 'mine) (fail 'mine) (car #f))
  (show (match (begin (set! count (+ count 1)) '(1)) (() 0) ((x) (list x count value fail)))))
;> (1 1 mine mine)
(define (down n) (match n (0 'done) ((or (? odd?) (? even?)) (down (- n 1)))))
(show (down 1000))
;> done

(define (run form) (eval form (environment '(scheme base) '(esh match))))
(define (clause n) `((or (,n (a b) ... #(c (? odd? d))) `(,a ,b ,c ,d ,,n)) (list ,n a d)))
(define clauses (do ((n 0 (+ n 1)) (all '() (cons (clause n) all))) ((= n 100) all)))
(show (run `(match '(39 (1 2) (3 4) #(5 7)) ,@clauses)))
;> (39 (1 3) 7)
(fails (run '(match '(1) ((a ... b ...) a))))
;> a list in a pattern of `match` can have only one repetition
(fails (run '(match 1 (x))))
;> a clause of `match` is (PATTERN BODY ...), not (x)
