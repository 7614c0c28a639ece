;;; Evaluating a file.

(define-library (scheme load)
  (import (esh core))
  (export load))
