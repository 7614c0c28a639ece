;;; SRFI 125, by its name in R7RS-large.

(define-library (scheme hash-table)
  (import (srfi 125))
  (include-library-declarations "../srfi/125/exports.scm"))
