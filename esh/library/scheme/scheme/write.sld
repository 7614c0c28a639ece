;;; Writing data.

(define-library (scheme write)
  (import (esh core))
  (export display write write-shared write-simple))
