;;; Formatted output, which every script sees.

(define-library (esh format)
  (import (esh core))
  (export format))
