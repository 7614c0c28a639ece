(define-library (user)
  (export next! go otherwise)
  (import (scheme base) (shapes))
  (begin
    (define-counter next!)
    (define (go) (twice (next!)))))
