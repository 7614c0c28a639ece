;;; Functions whose results are mostly inexact.

(define-library (scheme inexact)
  (import (esh core))
  (export acos asin atan cos exp finite? infinite? log nan? sin sqrt tan))
