;;; What `FORM ; => TEXT` in the manual turns into. Several values are written with spaces between them.

(define-library (docs expect)
  (import (scheme base) (esh))
  (export %expect)
  (begin
    (define-syntax %expect
      (syntax-rules ()
        ((_ wanted form)
         (let ((written (format "~{~s~^ ~}" (call-with-values (lambda () form) list))))
           (unless (string=? written wanted)
             (error (format "the page says ~a, and it is ~a, from" wanted written) 'form))))))))
