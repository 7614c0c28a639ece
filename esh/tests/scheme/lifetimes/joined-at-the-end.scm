;; A thread that has just been joined keeps no owner from being destroyed at the end.
(import (srfi 18))
(define buffer (c-own (malloc 8) (lambda (pointer) (display "destroyed") (newline) (free pointer))))
(thread-join! (thread-start! (make-thread (lambda () (memset buffer 0 8) #t))))
;> destroyed
