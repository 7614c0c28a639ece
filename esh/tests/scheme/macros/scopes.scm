(include "../report.inc")

(define-library (flat)
  (import (scheme base) (esh c))
  (export make-flat flat-x)
  (begin
    (c-inline "struct point { int x, y; }; static int flat_x(struct point *point) { return point->x; }")
    (define (make-flat) (c-new "struct point" 1 2))
    (define (flat-x point) (flat_x point))))

(c-inline "struct point { double x, y, z; };")
(import (flat))

(show (flat-x (make-flat)) (c-sizeof "struct point") (.x (c-new "struct point" 1)))
;> 1 24 1.0
(show (guard (problem (#t 'refused)) (flat-x (c-new "struct point"))))
;> refused

;; Without _GNU_SOURCE this header spells some fields with underscores, and the type is still libc's.
(c-include "sys/select.h")
(define descriptors (c-new fd_set))
(FD_SET 1 descriptors)
(show (c-ref descriptors 'fds_bits 0) (c-ref descriptors '__fds_bits 0))
;> 2 2
