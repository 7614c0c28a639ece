(include "../report.inc")

;; The leftmost argument counts most, and a fixed count beats a rest parameter.
(define-generic meet)
(define-method (meet (a <number>) (b <integer>)) (cons 'number-integer (next-method)))
(define-method (meet (a <integer>) (b <number>)) (cons 'integer-number (next-method)))
(define-method (meet a b) (cons 'any (next-method)))
(define-method (meet . rest) rest)
(show (meet 1 2) (meet 1.5 2) (meet 1 1/2) (meet "a" 2) (meet) (meet 1 2 3))
;> (integer-number number-integer any 1 2) (number-integer any 1.5 2) (integer-number any 1 1/2) (any "a" 2) () (1 2 3)

;; How a value is stored makes no difference.
(define-method (kind (x <integer>)) 'integer)
(define-method (kind (x <real>)) 'real)
(define-method (kind (x <number>)) 'number)
(define-method (kind (x <list>)) 'list)
(define-method (kind (x <null>)) 'null)
(define-method (kind (x <procedure>)) 'procedure)
(define-method (kind (x <string>)) 'string)
(define-method (kind x) 'other)
(define samples (list 1 (expt 10 30) 1e300 1.5 1/2 +i '(1) '() car kind (lambda () 1) .x getpid "s" #\a 4 -0.0))
(show (map kind samples) (equal? (map kind samples) (map kind samples)))
;> (integer integer real real real number list null procedure procedure procedure procedure procedure string other integer real) #t
(show (map class-name (map type-of (list 1 (expt 10 30) 1.5 1/2 "s" car (lambda () 1) <top>))))
;> (<integer> <integer> <real> <fraction> <string> <procedure> <procedure> <class>)
(show (map class-name (class-precedence-list <integer>)) (is-a? 1 <number>) (is-a? 1.0 <integer>))
;> (<integer> <real> <complex> <number> <top>) #t #f

;; next-method may be given other arguments, be passed on, and pass on a rest list.
(define-method (twice (x <number>) . more) (cons (* 2 x) more))
(define-method (twice (x <real>) . more) (next-method))
(define-method (twice (x <integer>) . more) (apply next-method (+ x 1) more))
(show (twice 1 'a 'b))
;> (4 a b)
(define-method (alone (x <integer>)) (next-method))
(fails (alone 1))
;> alone: no next method for (integer): 1
(fails (alone "s" 'b))
;> alone: no applicable method for (string, symbol): "s" b
(define-method (no-applicable-method generic (arguments <null>)) (generic-function-name generic))
(show (alone) alone (generic-function-methods twice))
;> alone #<generic alone (1)> (#<method (number, ...)> #<method (real, ...)> #<method (integer, ...)>)

;; Arguments past those in registers count too.
(define-method (sixth a b c d e (f <string>)) (list a e 'string))
(define-method (sixth a b c d e (f <symbol>)) (list a e 'symbol))
(define-method (fourth a b c (d <string>) e) (list e 'string))
(define-method (fourth a b c (d <real>) e) (list e 'real))
(show (map (lambda (x) (sixth 1 2 3 4 5 x)) '("a" b "c" d)) (map (lambda (x) (fourth 1 2 3 x 5)) '("a" 1.5 "c" 2)))
;> ((1 5 string) (1 5 symbol) (1 5 string) (1 5 symbol)) ((5 string) (5 real) (5 string) (5 real))

;; A procedure that had the name gets what no method takes. One of libc's does not.
(define (size x) 'unknown)
(define-generic size)
(define-method (size (x <string>)) (string-length x))
(define-record-type stack (make-stack items) stack? (items stack-items))
(define (top x) (car x))
(define-method (car (s stack)) (car (stack-items s)))
(define-method (map f (s stack)) (make-stack (next-method f (stack-items s))))
(define-method (pause (s stack)) 'paused)
(show (size "abc") (size 1) (top (map - (make-stack '(1 2)))) (top '(3)) (pause (make-stack '())))
;> 3 unknown -1 3 paused
(let ((pair (list 1))) (set! (car pair) 2) (show pair))
;> (2)
(fails (pause 1))
;> pause: no applicable method for (integer): 1
(fails (add-method! top (method (x) x)))
;> add-method!: expected a generic function (define-generic makes one of a procedure), got #<procedure top>
(fails (define-method (size (x 5)) x))
;> a method's parameter: expected a class or type, got 5

;; Generic functions can be local, and methods can be added from anywhere.
(define (local)
  (define-method (inner (x <integer>)) 'integer)
  (define-method (inner x) 'other)
  (define-method (size (x <vector>)) (vector-length x))
  (list (inner 1) (inner 'a)))
(show (local) (size #(1 2)))
;> (integer other) 2
(define-syntax define-sound
  (syntax-rules () ((_ type text) (define-method (sound (x type)) text))))
(define-sound <char> "click")
(define-sound <string> "hum")
(show (sound #\a) (sound ""))
;> "click" "hum"

;; A call in a method's tail position is a tail call.
(define-method (count-down (n <integer>)) (if (= n 0) 'done (count-down (- n 1))))
(show (count-down 100000))
;> done
