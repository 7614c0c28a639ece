;;; SRFI 132: sorting.

(define-library (srfi 132)
  (import (scheme base) (srfi 151) (esh core) (esh private arguments))
  (include-library-declarations "132/exports.scm")
  (include "132/sorting.scm"
           "132/selecting.scm"))
