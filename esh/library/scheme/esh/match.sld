;;; Pattern matching, which every script sees.

(define-library (esh match)
  (import (esh core))
  (export))
