;; Optional, keyword and rest parameters, as in Guile.
(include "../report.inc")

(define* (window title #:optional (width 80) #:key (height (/ width 2)) border) (list title width height border))
(show (window "a") (window "b" 10 #:border #t) (window "c" #:height 3 #:height 4))
;> ("a" 80 40 #f) ("b" 10 5 #t) ("c" 80 4 #f)
(define* (gather #:optional first #:key (size 1 #:width) #:allow-other-keys #:rest others) (list first size others))
(show (gather) (gather 0 #:width 2 #:other 3 4) ((lambda* (a #:optional (b a) . c) (list a b c)) 1 #:b 3))
;> (#f 1 ()) (0 2 (#:width 2 #:other 3 4)) (1 #:b (3))
(show (let ((b 'outer)) (define* (f #:optional (a b) (b 2)) (define c 3) (list a b c)) (f)) window)
;> (outer 2 3) #<procedure window>

(fails (window "a" #:colour 1))
;> window: there is no parameter for the keyword #:colour
(fails (window "a" 1 2))
;> window: expected a keyword, got 2
(fails (window "a" #:border))
;> window: there is no value after #:border
(fails (window))
;> window: expected at least 1 argument, got 0
(fails ((lambda* (a #:optional b) a) 1 2 3))
;> lambda*: expected 1 to 2 arguments, got 3
(fails (eval '(lambda* (a #:key a) a)))
;> `a` is bound twice in this scope
(show (map (lambda (parameters) (guard (e (#t (.kind e))) (eval `(lambda* ,parameters 1))))
           '((#:key a #:optional b) (#:rest) (#:rest a b) ((a 1)) (#:optional (a)) (#:allow-other-keys) (#:wrong))))
;> (syntax syntax syntax syntax syntax syntax syntax)

(define depth 0)
(define (current) depth)
(define cell (list 'a))
(define (head) (car cell))
(show (fluid-let ((depth 1) ((cdr cell) '(b)) (car cadr)) (list (current) (head))) depth (head))
;> (1 b) 0 a
