;;; A small web server on libuv. It prints the loopback port that it was given, and serves until /quit.

(c-include "uv.h")

;; As libuv asks: a client that hangs up must not end the server.
(signal SIGPIPE SIG_IGN)

(define (check status)
  (assert (>= status 0) (c-string (uv_strerror status))))

(define loop (uv_default_loop))
(define server (c-new uv_tcp_t))

;; libuv's handles inherit by repeating their fields, so they need a cast in Scheme as they do in C.
(define (stream handle) (c-cast "uv_stream_t *" handle))
(define (hang-up handle) (uv_close (c-cast "uv_handle_t *" handle) #f))

(define (lend-buffer handle size buffer)
  (set! (.base buffer) (make-bytevector size))
  (set! (.len buffer) size))

(define (reply client path)
  (let ((bytes (string->utf8 (format "HTTP/1.0 200 OK\r\n\r\nYou asked for ~a\n" path))))
    (uv_read_stop client)
    (check (uv_write (c-new uv_write_t) client (uv_buf_init bytes (bytevector-length bytes)) 1
                     (lambda (request status) (hang-up client))))
    (when (equal? path "/quit")
      (hang-up server))))

;; Each connection's state is a closure's variable. Nothing has to be kept alive or freed by hand.
(define (serve client)
  (define request "")
  (uv_read_start client lend-buffer
                 (lambda (client count buffer)
                   (cond ((or (negative? count) (> (string-length request) 8192)) (hang-up client))
                         ((positive? count)
                          (set! request (string-append request (latin-1 (c-bytes (.base buffer) count))))
                          (match (regexp-match "(?s)^\\S+ (\\S+).*\r\n\r\n" request)
                            ((all path) (reply client path))
                            (#f 'more-to-come)))))))

(define (latin-1 bytes)
  (list->string (map integer->char (c-array->list bytes))))

(define address (c-new "struct sockaddr_in"))
(check (uv_ip4_addr "127.0.0.1" 0 address))
(check (uv_tcp_init loop server))
(check (uv_tcp_bind server address 0))
(check (uv_listen (stream server) SOMAXCONN
                  (lambda (server status)
                    (let ((client (c-new uv_tcp_t)))
                      (check (uv_tcp_init loop client))
                      (check (uv_accept server (stream client)))
                      (serve (stream client))))))
(check (uv_tcp_getsockname server address (c-new "int" (c-sizeof address))))
(format #t "~a~%~!" (ntohs (.sin_port address)))
(uv_run loop UV_RUN_DEFAULT)
