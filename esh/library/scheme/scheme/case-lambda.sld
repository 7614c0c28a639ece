;;; Procedures with several parameter lists.

(define-library (scheme case-lambda)
  (import (esh core))
  (export case-lambda))
