(include "../report.inc")

(define-record-type <point> (point x y) point? (x point-x set-point-x!) (y point-y))
(define p (point 1 2))
(set-point-x! p 5)
(set! (.y p) (point 3 4))
(show p (point? p) (point? 1) (point-x p) (.y.x p))
;> #<point x: 5 y: #<point x: 3 y: 4>> #t #f 5 3
(fails (point-y "p"))
;> expected a record of type point, got "p"
(fails (.z p))
;> .z: there is no field z in this point: #<point x: 5 y: #<point x: 3 y: 4>>

;; Types go on working after the type words have run out.
(define (fresh-type)
  (define-record-type cell (make-cell content) cell? (content content))
  (list make-cell cell? content))
(define types (do ((i 0 (+ i 1)) (types '() (cons (fresh-type) types))) ((= i 2100) types)))
(do ((i 1 (+ i 1))) ((= i 15000)) (c-cast (string-append "char (*)[" (number->string i) "]") 8))
(define last ((caar types) 'kept))
(collect-garbage)
(show last ((cadar types) last) ((cadadr types) last) ((caddar types) last) (.content last))
;> #<cell content: kept> #t #f kept kept
(define numbers (c-new "short[3]" 7 8 9))
(show (c-ref (c-address numbers 2)) (c-ref (c-cast "unsigned short *" (c-cast "long" numbers)) 1))
;> 9 8
(define-record-type late (make-late content) late? (content late-content))
(define-method (unwrap (x late)) (late-content x))
(define-method (unwrap (x "short *")) (c-ref x))
(show (map unwrap (list (make-late 1) numbers (make-late 2) numbers)))
;> (1 7 2 7)
;stress 5000
