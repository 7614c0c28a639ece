;; What was handed to C is freed once C's memory no longer refers to it.
;stress 20000
(include "peak.inc")

(define numbers (c-array "int" 2))
(repeat i 30000 (strlen (make-string 10000 #\x)))
(repeat i 30000 (memset (c-array "char" 10000) 1 10000))
(repeat i 30000 (c-handle (make-vector 1000 i)))
(repeat i 200000 (let ((ballast (make-vector 100 0))) (qsort numbers 2 4 (lambda (a b) (vector-ref ballast 0)))))
(display (< (peak-megabytes) 70))
;> #t
