;;; Regular expressions, which every script sees.

(define-library (esh regexp)
  (import (esh core))
  (export regexp regexp-match regexp-match-all regexp-quote regexp-replace regexp-split regexp?))
