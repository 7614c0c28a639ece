;; A failed call can be continued, also in code that has become native.
(include "../report.inc")

(define-syntax with
  (syntax-rules () ((_ action form) (with-exception-handler (lambda (problem) action) (lambda () form)))))
(define (total) (+ 1 not-yet))
(show (with (use-value 41) (total)) (with (begin (eval '(define later 2)) (retry)) (* 2 later)))
;> 42 4
(show (with (store-value 9) (total)) not-yet (with (store-value 0) (begin (set! fresh 5) fresh)))
;> 10 9 5

(define-record-type point (point x) point? (x x-of))
(show (with (use-value '(1)) (car 5)) (with (use-value 1) (vector-ref #(a b) 7)) (with (use-value -) (5 3))
      (with (use-value (point 2)) (x-of 'no)) (with (use-value (point 3)) (.x 'no))
      (with (use-value "four") (strlen 4)) (with (use-value 2) (+ 1 'a 'b)) (with (use-value "ab") (substring 1 1 1)))
;> 1 b -3 2 3 4 5 ""
(show (with (use-value "/dev/null") (read-char (open-input-file "absent"))))
;> #<eof>

(define (sum items) (do ((items items (cdr items)) (sum 0.0 (+ sum (* 2 (car items))))) ((null? items) sum)))
(define numbers (make-list 10000 0.5))
(show (sum numbers) (with (use-value 100) (sum (append numbers '(x) numbers '(y)))))
;> 10000.0 20400.0

(define (names thunk) (call/cc (lambda (k) (with (k (map restart/name (bound-restarts))) (thunk)))))
(show (names (lambda () missing)) (names (lambda () (car 1))) (names (lambda () (car))) (names (lambda () (error "no"))))
;> (use-value store-value retry) (use-value retry) (retry) ()
;; A guard that declines leaves them on offer, and none is left afterwards.
(show (with (use-value '(7)) (guard (e ((string? e) e)) (car 0))) (bound-restarts) (begin (use-value 1) 'returned))
;> 7 () returned
(show (call/cc (lambda (k) (with-restart 'use-value "Mine." k #f (lambda () (with (use-value 'mine) (error "no"))))))
      (begin (with-simple-restart 'skip "Skip it." (lambda () (with (invoke-restart (find-restart 'skip)) (car 0)))) 'skipped))
;> mine skipped
