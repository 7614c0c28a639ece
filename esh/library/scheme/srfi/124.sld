;;; SRFI 124: ephemerons.

(define-library (srfi 124)
  (import (esh core))
  (export ephemeron-broken? ephemeron-datum ephemeron-key ephemeron? make-ephemeron reference-barrier))
