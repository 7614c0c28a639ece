;;; Promises.

(define-library (scheme lazy)
  (import (esh core))
  (export delay delay-force force make-promise promise?))
