;;; The configuration that config.rs reads. Its last value is the result.

(define (megabytes count)
  (* count 1024 1024))

(define (site name port . options)
  `(,name #:ports (,port ,(+ port 1)) ,@options))

`((worker-count . ,(min 16 (* 2 cores)))
  (log file "server.log")
  (sites ,(site 'docs 8000)
         ,(site 'photos 8010 #:max-upload (megabytes 20))))
