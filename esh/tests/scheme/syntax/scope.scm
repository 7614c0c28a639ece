(include "../report.inc")

;; A script's own definition wins, also for code above it, and can wrap what it replaces.
(define (early) (list (car '(1 2)) (link 1 2)))
(define built-in-car car)
(define (car pair) (list 'first (built-in-car pair)))
(define (link a b) (+ a b))
(show (early))
;> ((first 1) 3)

(define (parity n)
  (define (even? n) (if (= n 0) 'even (odd? (- n 1))))
  (define (odd? n) (if (= n 0) 'odd (even? (- n 1))))
  (even? n))
(show (parity 7))
;> odd
(fails (letrec ((a (lambda () b)) (b (a))) b))
;> b is used before its definition has run
(show (map (lambda (thunk) (thunk))
           (do ((i 0 (+ i 1)) (thunks '() (cons (lambda () i) thunks))) ((= i 3) thunks))))
;> (2 1 0)
(show (let ((order '())) (list (set! order (cons 1 order)) (set! order (cons 2 order))) order))
;> (2 1)
(fails (set! never-defined 1))
;> unbound variable: never-defined
