;;; SRFI 132, by its name in R7RS-large.

(define-library (scheme sort)
  (import (srfi 132))
  (include-library-declarations "../srfi/132/exports.scm"))
