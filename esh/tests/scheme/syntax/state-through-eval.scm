;; A macro sees what `eval` has assigned and defined.
(define level 1)
(define-syntax (ask form) (list #'list level (later)))
(eval '(begin (set! level 2) (define (later) 3)) (interaction-environment))
(display (ask))
(newline)
;> (2 3)
