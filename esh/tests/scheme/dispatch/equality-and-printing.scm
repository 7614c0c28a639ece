(import (srfi 69))
(include "../report.inc")

(define-class <point> () (x #:init-keyword #:x) (other #:init-value #f))
(define (point x) (make <point> #:x x))
(show (equal? (point 1) (point 1)))
;> #f
(define-method (equal? (a <point>) (b <point>)) (equal? (.x a) (.x b)))
(show (equal? (point 1) (point 1)) (equal? (list (point 1) (vector (point 2))) (list (point 1) (vector (point 2))))
      (equal? (list (point 1) (point 2)) (list (point 3) (point 2))) (equal? (point 1) 1) (eqv? (point 1) (point 1))
      (length (member (point 2) (list 1 (point 1) (point 2)))))
;> #t #t #f #f #f 1

(define (table-of count)
  (let ((table (make-hash-table)))
    (do ((i 0 (+ i 1))) ((= i count) table)
      (hash-table-set! table (list (point i)) i))))
(show (hash-table-ref/default (table-of 20) (list (point 7)) #f))
;> 7
(define-method (object-hash (p <point>)) (.x p))
(show (hash-table-ref/default (table-of 200) (list (point 7)) #f) (table-of 3)
      (= (hash (point 1)) (hash (point 1))) (= (hash (point 1)) (hash (point 2))))
;> 7 #<hash-table size: 3> #t #f

;; A method prints wherever the object is. A cycle that it does not follow needs no label.
(define-method (write (p <point>) port) (format port "<~s>" (.x p)))
(define looped (point "a"))
(set! (.other looped) looped)
(display (list looped "b" (vector (point (point 1)))))
(newline)
;> (<"a"> b #(<<1>>))
(define-method (display (p <point>) port) (display (.x p) port))
(show (format #f "~a ~s" looped (list looped)))
;> "a (<\"a\">)"

(define-record-type secret (hide word) secret? (word word))
(define-method (write (s secret)) (display "[") (next-method) (display "]"))
(let ((port (open-output-string)))
  (write (list (hide looped)) port)
  (show (get-output-string port)))
;> "([#<secret word: <\"a\">>])"

;; A method may fail, collect, or take the data apart.
(define-class <vandal> () (victim #:init-keyword #:victim))
(define-method (write (v <vandal>) port)
  (unless (.victim v) (error "cannot print"))
  (set-car! (.victim v) #f)
  (collect-garbage)
  (display "v" port))
(fails (write (list 1 (make <vandal> #:victim #f)) (open-output-string)))
;> cannot print
(let* ((holder (list #f)) (port (open-output-string)))
  (set-car! holder (do ((depth 0 (+ depth 1)) (nest (make <vandal> #:victim holder) (list nest (string #\x))))
                       ((= depth 500) nest)))
  (write holder port)
  (show (string=? (get-output-string port)
                  (apply string-append (make-string 501 #\() "v" (append (make-list 500 " \"x\")") '(")"))))))
;> #t
