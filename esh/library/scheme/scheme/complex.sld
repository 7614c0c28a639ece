;;; Complex numbers.

(define-library (scheme complex)
  (import (esh core))
  (export angle imag-part magnitude make-polar make-rectangular real-part))
