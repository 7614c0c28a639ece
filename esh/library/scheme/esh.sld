;;; What esh adds to the language.

(define-library (esh)
  (import (esh core))
  (export
   ;; Syntax
   assert receive
   ;; Accessors
   getter-with-setter setter
   ;; The collector
   collect-garbage gc-stats
   ;; Bits
   arithmetic-shift bit-count bitwise-and bitwise-ior bitwise-not bitwise-xor integer-length
   ;; Keywords
   keyword?))
