;;; SRFI 8: binding to multiple values.

(define-library (srfi 8)
  (import (only (esh) receive))
  (export receive))
