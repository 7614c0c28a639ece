;;; The interactive top level.

(define-library (scheme repl)
  (import (esh core))
  (export interaction-environment))
