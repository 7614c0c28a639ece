;;; The process that the program runs in.

(define-library (scheme process-context)
  (import (esh core))
  (export command-line emergency-exit exit get-environment-variable get-environment-variables))
