;;; SRFI 28: basic format strings.

(define-library (srfi 28)
  (import (esh format))
  (export format))
