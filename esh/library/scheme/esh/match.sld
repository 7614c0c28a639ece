;;; Pattern matching, which every script sees.

(define-library (esh match)
  (import (esh core))
  (export match match-lambda match-lambda* match-let match-let* match-letrec))
