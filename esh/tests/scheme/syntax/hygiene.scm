(include "../report.inc")

(define-syntax swap!
  (syntax-rules () ((_ a b) (let ((saved a)) (set! a b) (set! b saved)))))
(show (let ((saved 1) (let 2)) (swap! saved let) (list saved let)))
;> (2 1)
(show (let ((=> #f)) (cond (#t => 'plain))))
;> plain

(define-syntax flatten
  (syntax-rules () ((_ (a b ...) ...) '(a ... b ... ...))))
(show (flatten (1 2 3) (4) (5 6)))
;> (1 4 5 2 3 6)

(define-syntax define-counter
  (syntax-rules ()
    ((_ name) (begin (define count 0) (define (name) (set! count (+ count 1)) count)))))
(define-counter first)
(define-counter second)
(show (first) (first) (second))
;> 1 2 1
(show `(1 ,@(list 2 3) #(,(+ 2 2)) `(,,(+ 2 3))))
;> (1 2 3 #(4) (quasiquote ((unquote 5))))
