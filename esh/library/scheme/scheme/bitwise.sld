;;; SRFI 151, by its name in R7RS-large.

(define-library (scheme bitwise)
  (import (srfi 151))
  (include-library-declarations "../srfi/151/exports.scm"))
