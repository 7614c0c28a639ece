(define (peak-megabytes)
  (let-values (((status usage) (getrusage RUSAGE_SELF &out)))
    (/ (.ru_maxrss usage) 1024)))

(define-syntax repeat
  (syntax-rules ()
    ((_ i count form ...) (do ((i 0 (+ i 1))) ((= i count)) form ...))))
