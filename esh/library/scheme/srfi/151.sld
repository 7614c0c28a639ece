;;; SRFI 151: bitwise operations, which every script sees.

(define-library (srfi 151)
  (import (esh core))
  (include-library-declarations "151/exports.scm"))
