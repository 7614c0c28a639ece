;; A library can export all of another, and all of the headers that it includes.
(define-library (zip)
  (import (scheme base) (esh c))
  (export (all-included) (all-from (only (srfi 1) fold first)) checksum (rename head first))
  (begin
    (c-include "zlib.h")
    (define (checksum text) (crc32 0 text (string-length text)))
    (define (head items) 'own)))

(import (prefix (only (zip) checksum crc32 fold first) z:))
(write (list (= (z:checksum "hello") (z:crc32 0 "hello" 5)) (z:fold + 0 '(1 2)) (z:first '(1))))
;> (#t 3 own)
