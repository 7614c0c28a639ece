;; What is unreachable at the end is destroyed, once, and what a variable holds is not.
;status 3
;stress 1000000
(define (own name) (c-own (malloc 8) (lambda (pointer) (display name) (newline) (free pointer))))
(define kept (own "kept"))
(define dropped (own "dropped"))

(define child (fork))
(when (= child 0) (set! dropped #f) (exit 0))
(waitpid child #f 0)
(display "last form")
(newline)
(set! dropped #f)
(exit 3)
;> last form
;> dropped
