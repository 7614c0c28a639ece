;; An error that no thread asks for is not lost.
(import (srfi 18))
(define lock (make-mutex))
(define task (thread-start! (make-thread (lambda () (mutex-lock! lock) (error "went wrong" 7)))))
(let wait () (unless (eq? (mutex-state lock) 'abandoned) (thread-yield!) (wait)))
;! went wrong 7
