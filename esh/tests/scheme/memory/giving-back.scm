;; What a procedure has dropped is freed by its next collect-garbage, and the pages go back to the system.
;stress 200000
(define (resident-megabytes)
  (call-with-input-file "/proc/self/statm" (lambda (port) (read port) (quotient (* (read port) 4) 1024))))

(define big #f)
(define (main)
  (set! big (make-vector 100 #f))
  (do ((i 0 (+ i 1))) ((= i 100)) (vector-set! big i (make-bytevector 2000000 1)))
  (write (list (vector-length big) (> (resident-megabytes) 190)))
  (set! big #f)
  (collect-garbage)
  (write (< (resident-megabytes) 70)))
(main)
;> (100 #t)#t
