;;; Descriptors and C's streams as ports, and back. A port takes over what it is made from: it closes that
;;; when it is closed or collected. Each takes both text and bytes.

(define-library (esh libc ports)
  (import (scheme base) (esh) (esh c) (esh core) (esh libc errors) (esh libc headers) (esh libc streams))
  (export descriptor->input-port descriptor->output-port open-pipe port->descriptor port->stream
          read-all-bytes stream->input-port stream->output-port)
  (begin
    (define (stream->port who stream name input? at-end)
      (let ((stream (%check who 0 "a FILE *" values stream)))
        ;; This refuses a pointer of another type.
        (ferror stream)
        (%open-stream stream name input? at-end)))

    (define* (stream->input-port stream #:key (name "stream") at-end)
      (stream->port 'stream->input-port stream name #t at-end))

    (define* (stream->output-port stream #:key (name "stream") at-end)
      (stream->port 'stream->output-port stream name #f at-end))

    (define* (descriptor->input-port descriptor #:key (name (format "descriptor ~a" descriptor)) at-end)
      (%open-stream (checked 'system 'descriptor->input-port (fdopen descriptor "r") descriptor)
                    name #t at-end))

    (define* (descriptor->output-port descriptor #:key (name (format "descriptor ~a" descriptor)) at-end)
      (%open-stream (checked 'system 'descriptor->output-port (fdopen descriptor "w") descriptor)
                    name #f at-end))

    (define (exposing port under)
      (when under (%expose-port! port))
      under)

    (define (port->stream port) (exposing port (stream-under port)))

    (define (port->descriptor port) (exposing port (descriptor-under port)))

    (define* (open-pipe #:key at-end)
      (let ((ends (c-array "int" 2)))
        (checked 'system 'open-pipe (pipe2 ends O_CLOEXEC))
        (values (descriptor->input-port (c-ref ends 0) #:name "pipe" #:at-end at-end)
                (descriptor->output-port (c-ref ends 1) #:name "pipe"))))

    (define* (read-all-bytes #:optional (port (current-input-port)))
      (let ((gathered (open-output-bytevector)))
        (let next ()
          (let ((part (if (binary-port? port) (read-bytevector 65536 port) (read-string 65536 port))))
            (cond ((eof-object? part) (get-output-bytevector gathered))
                  (else (write-bytevector (if (string? part) (string->utf8 part) part) gathered)
                        (next)))))))))
