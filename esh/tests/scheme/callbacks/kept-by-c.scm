;; C holds the only references: in a static, in a malloc block, and into the middle of a string.
(include "../report.inc")
(c-include "keeper.h" #:link "./libkeeper.so")

(define (adder n) (let ((cell (list n))) (lambda (x) (+ x (car cell)))))
(keep (adder 10) (adder 20) (string-append "head:" "tail"))
(define (announcer text) (let ((copy (string-copy text))) (lambda ignored (puts copy))))
(signal SIGUSR1 (announcer "signalled"))
(atexit (announcer "exiting"))
(do ((i 0 (+ i 1))) ((= i 10))
  (do ((j 0 (+ j 1))) ((= j 1000)) (apply_once (adder j) (strlen (make-string 9 #\z))))
  (collect-garbage))
(show (fire 1) (c-string (kept_text)))
;> 32 "tail"
(kill (getpid) SIGUSR1)
;> signalled
;> exiting
