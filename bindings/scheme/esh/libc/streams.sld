;;; What is under a port, for the libraries that hold the port while they use it.

(define-library (esh libc streams)
  (import (scheme base) (esh) (esh c) (esh core) (esh libc errors) (esh libc headers))
  (export descriptor-under stream-under)
  (begin
    (define (stream-under port)
      (let ((address (%port-stream (%check 'port->stream 0 "a port" port? port))))
        (and address (c-cast "FILE *" address))))

    ;; Whoever uses the descriptor next starts where the port has got to, if the file can seek or is output.
    (define (descriptor-under port)
      (let* ((stream (stream-under port))
             (descriptor (if stream (fileno stream) -1)))
        (and (>= descriptor 0)
             (checked 'system 'port->descriptor (fflush stream) port)
             descriptor)))))
