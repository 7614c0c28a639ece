;;; SRFI 128: comparators, with the additions of SRFI 162.

(define-library (srfi 128)
  (import (scheme base) (scheme char) (scheme complex) (scheme inexact)
          (esh core) (esh private arguments))
  (include-library-declarations "128/exports.scm")
  (include "128/hashes.scm"
           "128/comparators.scm"
           "128/default.scm"))
