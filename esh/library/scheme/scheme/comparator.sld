;;; SRFI 128, by its name in R7RS-large.

(define-library (scheme comparator)
  (import (srfi 128))
  (include-library-declarations "../srfi/128/exports.scm"))
