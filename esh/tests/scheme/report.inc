;; `show` writes values on a line, and `fails` prints the error that a form raises.

(define (show first . others)
  (write first)
  (for-each (lambda (other) (display " ") (write other)) others)
  (newline))

(define-syntax fails
  (syntax-rules ()
    ((_ form)
     (guard (problem (#t (display (error-object-message problem))
                         (for-each (lambda (irritant) (display " ") (write irritant))
                                   (error-object-irritants problem))
                         (newline)))
       form))))
