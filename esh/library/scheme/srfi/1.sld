;;; SRFI 1: lists.

(define-library (srfi 1)
  (import (scheme base) (scheme case-lambda) (scheme cxr) (esh core) (esh private arguments))
  (include-library-declarations "1/exports.scm")
  (include "1/structure.scm"
           "1/folding.scm"
           "1/searching.scm"
           "1/sets.scm"))
