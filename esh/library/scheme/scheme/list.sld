;;; SRFI 1, by its name in R7RS-large.

(define-library (scheme list)
  (import (srfi 1))
  (include-library-declarations "../srfi/1/exports.scm"))
