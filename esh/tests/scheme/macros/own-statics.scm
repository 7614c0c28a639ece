;; Each use of a macro has its own copy of the variables that the macro declares, and shares those of its header.
(include "../report.inc")
(c-include "own-statics.h")
(do ((i 0 (+ i 1))) ((= i 3))
  (WARN_ONCE "first")
  (WARN_ONCE "second")
  (COMPLAIN "third")
  (COMPLAIN "fourth"))
;> first
;> second
;> third
;> fourth

(define (left) (list (TICK) SERIAL (TALLY 1)))
(define (right) (list (TICK) SERIAL (TALLY 2)))
(show (left) (left) (right) (left) total visits)
;> (1 1 1.0) (2 2 2.0) (1 1 2.0) (3 3 3.0) 1012 104
(define (hot) (TICK))
(do ((i 0 (+ i 1))) ((= i 20000)) (hot))
(show (hot) (right) (map TALLY '(1 2)))
;> 20001 (2 2 4.0) (1.0 3.0)

;; A macro of Scheme's makes a use each time that it is expanded.
(define-syntax counted (syntax-rules () ((_) (TICK))))
(show (counted) (counted))
;> 1 1
(fails (if (TICK) 'yes 'no))
;> #<c-macro TICK> gave the integer 1 to a test: in Scheme even 0 is true, so use c-true? or compare it

;; One use has one state, so it keeps to the types that it can take without loss.
(define (tally x) (TALLY x))
(show (tally (expt 2 40)) (tally 1))
;> 1099511627776.0 1099511627777.0
(fails (tally 0.5))
;> TALLY: this use of the macro has static variables and was compiled as TALLY(long), so it takes no other types; give its arguments one type each, as with (c-by-value (c-new TYPE x)) or c-cast, or write another use
(show (map LAST_NAME '("a" #f "b")) (LAST_NAME "c") (map SCALED '(1 0.5)))
;> (0 1 0) 0 (3 1.5)

(define-library (counting)
  (import (scheme base) (esh c))
  (export (rename NEXT next))
  (begin (c-inline "#define NEXT() ({ static int n; ++n; })")))
(import (counting))
(show (next) (next))
;> 1 1

;; An integrated procedure is still one use.
(declare (integrate step))
(define (step) (TICK))
(show (step) (step))
;> 1 2

;; A table that is only read is no state.
(c-inline "#define INITIAL(i) ({ static const char *names[] = {\"a\", \"b\"}; *names[(int)(i)]; })")
(show (map INITIAL '(0 1.0)) (eq? INITIAL INITIAL) (eq? TICK TICK))
;> (97 98) #t #f
