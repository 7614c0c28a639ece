;;; Clocks.

(define-library (scheme time)
  (import (esh core))
  (export current-jiffy current-second jiffies-per-second))
