;;; Evaluating data as code.

(define-library (scheme eval)
  (import (esh core))
  (export environment eval))
