;;; What the tests use of the special forms, the primitives and the small core library.

(define-library (scheme base)
  (import (esh core))
  (export ... => _ and begin c-check c-include case case-lambda cond cond-expand define
          define-record-type define-syntax define-values else if include include-ci lambda let let*
          let*-values let-syntax let-values letrec letrec* letrec-syntax or quasiquote quote set!
          syntax-error syntax-rules unquote unquote-splicing
          + - < = cadr call-with-values car cons list not quotient vector-set! write
          count! square when (rename square squared)))
