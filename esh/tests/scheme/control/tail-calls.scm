;; Three million calls through each tail position take no stack, as the peak memory shows.
;stress 100000
(include "../report.inc")

(define (count-down step) (step 3000000))
(define (through-if n) (if (= n 0) 'if (through-if (- n 1))))
(define (ping n) (cond ((= n 0) 'mutual) ((- n 1) => pong)))
(define (pong n) (when #t (and #t (or #f (case 1 ((1) (ping n)))))))
(define (through-apply n) (if (= n 0) 'apply (apply through-apply (list (- n 1)))))
(define (through-values n) (if (= n 0) 'values (call-with-values (lambda () (- n 1)) through-values)))
(define (through-call/cc n) (if (= n 0) 'call/cc (call/cc (lambda (k) (through-call/cc (- n 1))))))
(define (many n . rest) (if (= n 0) (length rest) (many (- n 1) 1 2 3 4 5 6)))
(show (map count-down (list through-if ping through-apply through-values through-call/cc many)))
;> (if mutual apply values call/cc 6)

(define-values (status usage) (getrusage RUSAGE_SELF &out))
(show (< (.ru_maxrss usage) 60000))
;> #t
