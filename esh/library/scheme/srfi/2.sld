;;; SRFI 2: `and` with bindings.

(define-library (srfi 2)
  (import (scheme base))
  (export and-let*)
  (begin
    (define-syntax and-let*
      (syntax-rules ()
        ((_ ()) #t)
        ((_ () body ...) (let () body ...))
        ((_ ((variable expression))) (let ((variable expression)) variable))
        ((_ ((expression))) expression)
        ((_ (variable)) (bound variable))
        ((_ ((variable expression) claw ...) body ...)
         (let ((variable expression))
           (and variable (and-let* (claw ...) body ...))))
        ((_ ((expression) claw ...) body ...)
         (and expression (and-let* (claw ...) body ...)))
        ((_ (variable claw ...) body ...)
         (and (bound variable) (and-let* (claw ...) body ...)))))

    ;; The binding refuses anything but an identifier.
    (define-syntax bound
      (syntax-rules ()
        ((_ variable) (let ((variable variable)) variable))))))
