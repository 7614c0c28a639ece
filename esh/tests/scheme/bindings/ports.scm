;; An R7RS program gets C's names and the wrappers from one library.
(import (scheme base) (scheme write) (esh) (esh c) (esh libc))
(include "../report.inc")

(define-values (input output) (open-pipe))
(write-string "from Scheme, " output)
(fputs "from C\n" (port->stream output))
(c:write (port->descriptor output) #u8(1 2) 2)
(close-port output)
(show (read-line input) (read-all-bytes input))
;> "from Scheme, from C" #u8(1 2)

(define text (string->utf8 "one\ntwo"))
(define port (stream->input-port (fmemopen text 7 "r") #:at-end (lambda () (show 'ended))))
(show (read-line port) (read-line port) (port->descriptor port))
;> "one" "two" #f
(read-line port)
(close-port port)
;> ended

;; C's own streams stay open.
(close-port (stream->output-port stdout))
(show (port->descriptor (current-output-port)) (port->stream (open-input-string "")))
;> 1 #f
(fails (descriptor->input-port 999))
;> descriptor->input-port: Bad file descriptor: 999
(fails (stream->input-port (fopen "nowhere" "r")))
;> stream->input-port: expected a FILE * as argument 1, got #f
(guard (problem (#t (show (error-object-message problem))))
  (stream->input-port (c-own (tmpfile) fclose)))
;> "expected a FILE * that has no owner, got"

;; The collector closes no port whose descriptor or stream the program has, and takes it once it is closed.
(define (null-port) (descriptor->input-port (open "/dev/null" O_RDONLY)))
(define descriptors (map (lambda (n) (port->descriptor (null-port))) (make-list 10 0)))
(define streams (map (lambda (n) (port->stream (null-port))) (make-list 10 0)))
(define closed
  (map (lambda (n) (let ((port (null-port))) (port->stream port) (close-port port) (make-weak-box port)))
       (make-list 10 0)))
(collect-garbage)
(show (apply min (map (lambda (descriptor) (fcntl descriptor F_GETFD)) (append descriptors (map fileno streams))))
      (and (memq #f (map weak-box-value closed)) #t))
;> 0 #t
