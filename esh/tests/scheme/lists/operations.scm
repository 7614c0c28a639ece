;; Making, measuring, joining and copying lists.
(include "../report.inc")

(show (list) (make-list 2 'a) (make-list 0) (length '(1 2 3)) (reverse '(1 (2 3) 4)))
;> () (a a) () 3 (4 (2 3) 1)
(show (list? '()) (list? '(1 . 2)) (list? 1) (null? '()) (pair? '()))
;> #t #f #f #t #f
(show (append) (append 1) (append '() 'a) (append '(1) '() '(2 3) '(4 . 5)))
;> () 1 a (1 2 3 4 . 5)
(define tail (list 2))
(show (eq? (cdr (append '(1) tail)) tail) (eq? (list-copy tail) tail) (list-copy '(1 . 2)) (list-copy "a"))
;> #t #f (1 . 2) "a"
(show (list-tail '(1 2) 2) (list-tail '(1 . 2) 1) (list-ref '(a b) 1))
;> () 2 b
(fails (list-tail '(1 2) 3))
;> list-tail: index 3 is out of range for length 2
(fails (list-ref '(a b) 2))
;> list-ref: index 2 is out of range for length 2
(fails (length '(1 . 2)))
;> length: expected a list, got (1 . 2)
(fails (append '(1) 2 '(3)))
;> append: expected a list as argument 2, got 2
(fails (make-list (expt 10 15)))
;> make-list: out of memory for an object of that size
