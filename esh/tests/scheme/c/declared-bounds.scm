;; An argument that is known to be shorter than its parameter's declared bound is refused.
(include "../report.inc")
(c-include "exotic.h" #:link "./libexotic.so")

(define (last block)
  (guard (problem (#t (error-object-message problem))) (last_of_block block "short")))
(fails (getgroups 64 &out))
;> getgroups: argument 2 (__list): &out cannot tell how much room __gid_t * needs; pass a bytevector or a c-array
(define short (c-array "unsigned char" 39))
(strlen short)
(show (last (make-bytevector 40 7)) (last (c-array "unsigned char" (make-list 40 8))) (last (calloc 40 1))
      (last (make-list 39 1)))
;> 7 8 0 0
(show (last short))
;> "last_of_block: argument 1 (block): expected room for const unsigned char[40], got"
(show (map string? (map last (list (make-bytevector 39 0) (make-list 38 0) "text" (c-new "char")))))
;> (#t #t #t #t)
