;;; SRFI 133: vectors.

(define-library (srfi 133)
  (import (scheme base) (esh core) (esh private arguments))
  (include-library-declarations "133/exports.scm")
  (include "133/building.scm"
           "133/iterating.scm"))
