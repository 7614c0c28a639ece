;;; SRFI 16: procedures of variable arity.

(define-library (srfi 16)
  (import (scheme case-lambda))
  (export case-lambda))
