;; map and for-each go from left to right and stop with the shortest list.
(include "../report.inc")

(show (map - '()) (map - '(1 2)) (map + '(1 2 3) '(10 20)) (map list '(1 2) '(a b) '(x y z)))
;> () (-1 -2) (11 22) ((1 a x) (2 b y))
(define seen '())
(define (note . items) (set! seen (cons items seen)))
(for-each note '(1 2))
(for-each note '(3 4) '(a))
(for-each note '(5) '(b) '(c d))
(map note '(6 7))
(show (reverse seen))
;> ((1) (2) (3 a) (5 b c) (6) (7))
(fails (map '(1) car))
;> map: expected a list as argument 2, got #<primitive car>
(fails (for-each + '(1) '(1 . 2)))
;> for-each: expected a list as argument 3, got (1 . 2)
