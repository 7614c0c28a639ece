;;; SRFI 158: generators and accumulators.

(define-library (srfi 158)
  (import (scheme base) (scheme case-lambda) (esh core) (esh private arguments))
  (include-library-declarations "158/exports.scm")
  (include "158/sources.scm"
           "158/operations.scm"
           "158/consumers.scm"))
