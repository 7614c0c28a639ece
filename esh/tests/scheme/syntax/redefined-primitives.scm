;; A definition of a primitive holds for the code above it too, however it comes, and however hot that code is.
;stress 20000
(include "../report.inc")

(define-syntax define-quietly (syntax-rules () ((_ name value) (define name value))))
(define (heat thunk) (let again ((n 40000)) (if (eq? n 0) (thunk) (begin (thunk) (again (- n 1))))))

(define (second items) (cadr items))
(define (first items) (car items))
(define (sum x) (+ x 1 (* x 2) 3 4 5))
(define (constant) (+ 1 2))
(define (small? x) (< x 10))
(define (size x) (if (not (small? x)) 'large 'small))
(define (either a b) (if (not (or a b)) 'neither 'one))
(define (store) (let ((cells (vector 0))) (vector-set! cells 0 'new) cells))
(define (all) (list (second '(a b)) (first '(a b)) (map car '((a))) (sum 1) (constant) (size 1) (either 1 #f) (store)))
(show (heat all))
;> (b a (a) 16 3 small one #(new))

(define-quietly cadr (lambda (items) 'second))
(eval '(define (car items) 'first))
(eval '(set! + list))
(show (all))
;> (second first (first) (1 1 2 3 4 5) (1 2) small one #(new))

(define-quietly not values)
(define-quietly vector-set! (lambda (cells index value) (vector-fill! cells (list index value))))
(show (heat all))
;> (second first (first) (1 1 2 3 4 5) (1 2) large neither #((0 new)))

;; It holds for a frame that is running, and not for what a library's macro has put there.
(define (count-down n results)
  (cond ((eq? n 0) results)
        (else (when (eq? n 2) (eval '(define (cdr items) 'rest)))
              (count-down (- n 1) (if (< n 4) (cons (cdr '(a . b)) results) results)))))
(show (count-down 50000 '()) (match '(1 2) ((a b) b)))
;> (rest rest b) 2

;; A call in tail position is a tail call.
(define (halve n) (quotient n 2))
(define-quietly quotient (lambda (n _) (if (eq? n 0) 'done (halve (- n 1)))))
(show (halve 30000000))
;> done

(define (both) (call-with-values (lambda () 1) (lambda (x) x)))
(define-quietly call-with-values (lambda (producer consumer) 'mine))
(show (both))
;> mine

;; A later import counts too.
(define (ends items) (list (caar items) (map caar (list items)) (cdar items)))
(heat (lambda () (ends '((a . b)))))
(define-library (mine) (import (except (scheme base) caar)) (export caar cdar) (begin (define (caar items) 'imported)))
(import (mine))
(show (heat (lambda () (ends '((a . b))))))
;> (imported (imported) b)

;; So it does for a macro, also when the file is compiled.
(define-syntax (peek form) (cddr '(1 2 3)))
(define-quietly cddr (lambda (items) 9))
(show (peek))
;> 9
