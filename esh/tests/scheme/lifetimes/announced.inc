;; An owner whose destructor prints its name.
(define (own name)
  (c-own (malloc 8) (lambda (pointer) (display name) (newline) (free pointer))))
(define (use pointer) (memset pointer 0 8))
