;; An environment that is made for each eval is used again, unless something may still refer to it.
;stress 50000
(include "peak.inc")

(define (fresh) (environment '(scheme base)))
(define peek (eval '(lambda () secret) (fresh)))
(define counter (let ((home (fresh))) (eval '(define count 0) home) (eval '(lambda () (set! count (+ count 1)) count) home)))
(define kept (environment '(only (scheme base) car quote)))

(repeat i 200000 (eval '(let ((x 1)) (+ x 2)) (fresh)))
(write (< (peak-megabytes) 70))
(newline)
;> #t

(collect-garbage)
(repeat i 2000 (eval '(begin (define secret 1) (define count 10)) (fresh)))
(define (unbound? thunk) (guard (problem (#t (eq? (.kind problem) 'unbound-variable))) (thunk) #f))
(write (list (unbound? peek) (counter) (eval '(car '(1)) kept) (unbound? (lambda () (eval 'cdr kept)))
             (unbound? (lambda () (eval 'car (environment))))))
;> (#t 1 1 #t #t)
(newline)

;; What it has defined goes with it, although the definitions refer to each other.
(repeat i 300 (eval '(begin (define bulk (make-vector 200000 0)) (define (peek) bulk) (set! bulk (cons peek bulk))) (fresh)))
(repeat i 100000 (eval '(define (double x) (* x 2)) (fresh)))
(write (list (< (peak-megabytes) 120) (counter)))
(newline)
;> (#t 2)

;; Only one that code or syntax reaches lasts, also through another.
(define outer (fresh))
(eval `(define inner ',(eval '(begin (define kept (list 1 2)) (lambda () kept)) (fresh))) outer)
(define name (eval '(begin (define hidden (list 3)) (syntax hidden)) (environment '(scheme base) '(esh))))
(define-library (quoting)
  (import (scheme base) (esh))
  (export name-of)
  (begin (define-syntax (name-of form) (syntax-case form () ((_ x) (let ((name #'x)) (list (lambda () name))))))))
(define local-name
  (eval '(begin (define hidden (list 4)) (let-syntax ((m (syntax-rules () ((_) (name-of hidden))))) (m)))
        (environment '(scheme base) '(quoting))))
(collect-garbage)
(repeat i 2000 (eval '(begin (define kept 0) (define hidden 0)) (fresh)))
(write (list (eval '(inner) outer) (eval name) (eval local-name)))
;> ((1 2) (3) (4))
