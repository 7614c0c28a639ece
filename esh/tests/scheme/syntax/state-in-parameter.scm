;; A macro reads a parameter and a fluid variable as they are when it is expanded.
(define width (make-parameter 1))
(define depth 1)
(define-syntax (measure form) (fluid-let ((depth (* depth 10))) (+ depth (width))))

(display (list (measure) depth (parameterize ((width 2)) (eval '(measure) (interaction-environment)))))
(set! depth 2)
(display (measure))
(newline)
;> (11 1 12)21
