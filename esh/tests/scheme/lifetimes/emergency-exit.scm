;; It runs no destructor.
;status 4
(define kept (c-own (malloc 8) (lambda (pointer) (display "destroyed") (newline))))
(display "leaving")
(newline)
(emergency-exit 4)
;> leaving
