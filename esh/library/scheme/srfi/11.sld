;;; SRFI 11: binding multiple values.

(define-library (srfi 11)
  (import (scheme base))
  (export let-values let*-values))
