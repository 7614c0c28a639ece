(include "../report.inc")

(define-record-type money (cents amount) money? (amount amount))
(define (sum . terms) (apply + terms))
(define (hot a b) (do ((i 0 (+ i 1)) (result #f (+ a b))) ((= i 6000) result)))
(show (hot 1 2))
;> 3
(fails (+ (cents 1) 2))
;> +: expected a number as argument 1, got #<money amount: 1>

(define-method (+ (a money) (b money)) (cents (+ (amount a) (amount b))))
(define-method (- (a money)) (cents (- (amount a))))
(define-method (- (a money) (b money)) (+ a (- b)))
(define-method (* (a <number>) (b money)) (cents (* a (amount b))))
(define-method (/ (a money) (b money)) (/ (amount a) (amount b)))
(define-method (+ (a <string>) (b <string>)) (string-append a b))
(define-method (write (m money) port) (display "$" port) (write (amount m) port))
(define-values (one two five) (values (cents 1) (cents 2) (cents 5)))
(show (+ one two five) (sum one two five) (sum one) (- five two one) (- two) (* 2 3 five) (/ five two 5)
      (+ "a" "b" "c") (sum 1 2 3) (hot one two) (hot 1.5 2))
;> $8 $8 $1 $2 $-2 $30 1/2 "abc" 6 $3 3.5
(fails (+ one 2))
;> +: no applicable method for (money, integer): $1 2
(fails (sum 'a))
;> +: no applicable method for (symbol): a

;; The other comparisons come from <, and all give booleans.
(define-method (< (a money) (b money)) (and (< (amount a) (amount b)) 'yes))
(show (< one two five) (< one five two) (> five two one) (<= one one two) (>= one two) (< one two))
;> #t #f #t #t #f #t
;; With = too, the order may be partial.
(define-record-type span (make-span low high) span? (low low) (high high))
(define-method (< (a span) (b span)) (< (high a) (low b)))
(define-method (= (a span) (b span)) (and (= (low a) (low b)) (= (high a) (high b))))
(let ((a (make-span 1 3)) (b (make-span 2 4)))
  (show (<= a b) (>= a b) (<= a a) (= a a a) (>= (make-span 5 6) a)))
;> #f #f #t #t #t

;; Numbers keep their arithmetic, and other numeric procedures take methods too.
(define-method (* (a <integer>) (b <integer>)) 'never)
(define-method (abs (m money)) (cents (next-method (amount m))))
(define-method (zero? (m money)) (memv (amount m) '(0)))
(show (apply * '(2 3)) (abs (- five)) (abs -1) (zero? one) (zero? (cents 0)))
;> 6 $5 1 #f #t
(fails (abs "s"))
;> abs: expected a real number as argument 1, got "s"

;; Methods hold in every library.
(define-library (doubling) (import (scheme base)) (export double) (begin (define (double x) (+ x x))))
(import (doubling))
(show (double five) (call/cc (lambda (leave) (define-method (< (a span) b) (leave 'left)) (< (make-span 1 2) 3))))
;> $10 left
