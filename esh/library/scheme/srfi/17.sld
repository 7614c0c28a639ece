;;; SRFI 17: generalized set!.

(define-library (srfi 17)
  (import (scheme base) (esh))
  (export getter-with-setter set! setter))
