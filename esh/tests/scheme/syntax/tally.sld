(define-library (tally)
  (import (scheme base) (esh c))
  (export (rename add! tally!) total twice crc32)
  (begin
    (c-include "zlib.h")
    (define total 0)
    (define (add! n) (set! total (+ total n)))
    (define-syntax twice (syntax-rules () ((_ n) (begin (add! n) (add! n)))))))
