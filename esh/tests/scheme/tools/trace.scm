(define (fib n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))
(define (two) (values 1 "b"))
(define (report thunk) (guard (problem (#t (display (condition/report-string problem)) (newline))) (thunk)))
(import (only (scheme base) cdr))
(parameterize ((current-error-port (current-output-port)))
  (fib 20)
  (trace fib strlen two)
  (trace fib)
  (fib 2)
  (report (lambda () (fib 'x)))
  (strlen "four")
  (two)
  (untrace fib strlen)
  (fib (strlen "four"))
  (trace car)
  (car '(1))
  (report (lambda () (trace cdr)))
  (report (lambda () (let ((local (lambda () 1))) (trace local)))))
;> -> (fib 2)
;>   -> (fib 1)
;>   <- 1
;>   -> (fib 0)
;>   <- 0
;> <- 1
;> -> (fib x)
;> <: expected a real number as argument 1, got x
;> -> (strlen "four")
;> <- 4
;> -> (two)
;> <- 1 "b"
;> -> (car (1))
;> <- 1
;> trace: expected a top-level variable other than an imported primitive, got cdr
;> trace: expected a top-level variable other than an imported primitive, got local
