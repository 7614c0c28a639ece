;; Habits of C that would be silently wrong.
(include "../report.inc")

(define-values (status info) (stat "/" &out))
(fails (if (strcmp "a" "a") 'differ 'same))
;> #<c-function strcmp> gave the integer 0 to a test: in Scheme even 0 is true, so use c-true? or compare it
(define-syntax refused (syntax-rules () ((_ form ...) (show (guard (e (#t (.kind e))) form) ...))))
(refused (not (isdigit 48)) (when (and #t (isdigit 48)) 1) (or (isdigit 48) 1) (cond ((.st_uid info) 1))
         (assert (getpid)) (unless (c-ref info 'st_uid) 1) (do () ((let () (labs 1)))))
;> wrong-type wrong-type wrong-type wrong-type wrong-type wrong-type wrong-type
(define-record-type tally (tally count) tally? (count count-of))
(refused (if (getenv "NO_SUCH_VARIABLE") 1 2) (or (.count (tally 0)) 1) (let ((n (abs 0))) (if n 1 2)) (or #f (labs -3)))
;> 2 0 1 3

(fails (case 2 ((EPERM ENOENT) 'missing) (else 'other)))
;> case takes the C constant EPERM for a symbol, so use c-case to test 2
(refused (case 'ENOENT ((ENOENT) 'symbol) (else 'other)) (case 2 ((open close errno) 'name) (else 'other)))
;> symbol other
