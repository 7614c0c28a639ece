;; malloc_trim gives back the free pages and mappings that malloc keeps, and leaves the blocks that are in use.
(include "../report.inc")
(c-include "malloc.h")
(define (resident-megabytes)
  (call-with-input-file "/proc/self/statm" (lambda (port) (read port) (/ (* (read port) 4) 1024.))))
(define (filled bytes) (memset (malloc bytes) 1 bytes))

;; The result of malloc_trim once blocks of these sizes have been freed, and whether 20 MB went back.
(define (trim kept-bytes sizes)
  (for-each free (map filled sizes))
  (let* ((before (resident-megabytes)) (result (malloc_trim kept-bytes)))
    (list result (> (- before (resident-megabytes)) 20))))

(define survivor (strdup "still here"))
(define small (make-list 800 32000))
(malloc_trim 0)
(show (trim 100000000 small) (trim 0 small) (trim 0 '(25000000)) (c-string survivor))
;> (0 #f) (1 #t) (1 #t) "still here"
