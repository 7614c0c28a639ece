;;; SRFI 158, by its name in R7RS-large.

(define-library (scheme generator)
  (import (srfi 158))
  (include-library-declarations "../srfi/158/exports.scm"))
