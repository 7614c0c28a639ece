;; A change to the methods reaches hot code, and other threads.
(import (srfi 18))
(include "../report.inc")
;stress 5000

(define-class <a> ())
(define-class <b> (<a>))
(define-method (score (x <a>)) 1)
(define (total x change)
  (do ((i 0 (+ i 1)) (sum 0 (+ sum (score x))))
      ((= i 20000) sum)
    (when (= i 15000) (change))))
(show (total (make <b>) (lambda () #f))
      (total (make <b>) (lambda () (define-method (score (x <b>)) (+ 1 (next-method)))))
      (total (make <b>) (lambda () (define-method (score (x <a>)) 10)))
      (total (make <a>) (lambda () #f)))
;> 20000 25000 85000 200000

(define-method (phase x) 0)
(define (wait-for wanted) (let spin () (if (< (phase 'x) wanted) (spin) wanted)))
(define watchers (map (lambda (wanted) (thread-start! (make-thread (lambda () (wait-for wanted))))) '(10 20)))
(do ((i 1 (+ i 1))) ((> i 20))
  (thread-sleep! 0.001)
  (add-method! phase (method ((x <symbol>)) i)))
(show (map thread-join! watchers))
;> (10 20)

;; Many types at one call, in both positions.
(define classes (map (lambda (i) (make-class (list <a>) '())) (make-list 40 #f)))
(define-method (pair-up (x <a>) (y <a>)) 0)
(for-each (lambda (class) (add-method! pair-up (method ((x class) (y class)) 1))) classes)
(define instances (map make classes))
(define (diagonal) (apply + (map (lambda (x) (apply + (map (lambda (y) (pair-up x y)) instances))) instances)))
(show (diagonal) (diagonal))
;> 40 40
