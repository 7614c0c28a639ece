;; Datum labels, in literals and in what is read; and data too deep for any stack.
;stress 1000000
(include "../report.inc")

(define (read-text text) (read (open-input-string text)))
(define ring '#0=(a b . #0#))
(define shared '(#1=(x) #1# #2="s" #2# . #1#))
(show ring (eq? (car shared) (cadr shared)) (eq? (caddr shared) (cadddr shared)) (eq? (car shared) (cddddr shared)))
;> #0=(a b . #0#) #t #t #t
(show '(a . #0=(b #0#)) '#0=#(#0#) (+ #1=(* 2 3) #1#))
;> (a . #0=(b #0#)) #0=#(#0#) 12
(show (read-text "#1=#2=(#1# #2# '#1# #(#2#))") (read-text "(#0=1 #;#1=2 #0# #0=3 #0#)"))
;> #0=(#0# #0# (quote #0#) #(#0#)) (1 1 3 3)
(fails (read-text "(#5#)"))
;> read: string:1: no datum has the label #5=

;; eval takes any value, and a literal that no tree could hold is the very object.
(show (eq? ring (eval `',ring)) (eval `(,car '(1))) (eq? show (eval `(quote ,show))))
;> #t 1 #t
(fails (eval ring))
;> eval: the code is circular, nested over 10000 deep, or of over 16777216 parts

(define text (string-append (make-string 1000000 #\() "x" (make-string 1000000 #\))))
(define deep (read-text text))
(collect-garbage)
(show (let ((out (open-output-string))) (write deep out) (string=? text (get-output-string out))) (equal? deep (read-text text)))
;> #t #t
