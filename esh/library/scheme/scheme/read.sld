;;; Reading data.

(define-library (scheme read)
  (import (esh core))
  (export read))
