;; What native code has inlined, or left unallocated, is all there when it has to leave for the interpreter.
;stress 5000
(include "../report.inc")

(define (repeat count thunk)
  (do ((i 1 (+ i 1))) ((= i count) (thunk)) (thunk)))

;; An exit three frames deep, with a pair that two of them share and a closure over it.
(define (innermost cell step) (set-car! cell (+ (car cell) step)) cell)
(define (middle cell step) (let ((read (lambda () (car cell)))) (list (eq? cell (innermost cell step)) (read))))
(define (outer step) (let ((cell (list 1))) (cons cell (middle cell step))))
(repeat 40000 (lambda () (outer 1)))
(show (outer 1) (outer 0.5) (outer 1/3))
;> ((2) #t 2) ((1.5) #t 1.5) ((4/3) #t 4/3)

;; A redefinition reaches a loop that is running, and has inlined the old procedure.
(define (gain) 1)
(define (total count)
  (do ((i 0 (+ i 1)) (sum 0 (+ sum (gain)))) ((= i count) sum)
    (when (= i 50000) (eval '(define (gain) 2)))))
(show (total 100000))
;> 150000

;; Keywords are sorted once, and again when a value is a keyword itself.
(define* (box #:key (width 1) (height 2)) (list width height))
(define (tall height) (box #:height height))
(repeat 40000 (lambda () (tall 3)))
(show (tall 3) (tall #:width))
;> (1 3) (1 #:width)

;; An error in an inlined procedure has the frames of its callers.
(define (first-of pair) (+ 1 (car pair)))
(define (via pair) (+ 1 (first-of pair)))
(define (top pair) (+ 1 (via pair)))
(repeat 40000 (lambda () (top '(1))))
(top 5)
;status 70
;! car: expected a pair
;! first-of
;! via
;! top
