;;; Stream sockets. A connection is an input port and an output port.

(define-library (esh libc sockets)
  (import (scheme base) (esh) (esh c) (esh libc errors) (esh libc headers) (esh libc ports) (esh libc streams))
  (export close-listener listener->descriptor listener-accept listener-port listener? tcp-connect tcp-listen
          unix-connect unix-listen)
  (begin
    ;;; Addresses. Each is a list of its family, a pointer and a size.

    (define (internet-addresses who host port)
      (unless (or (string? port) (and (exact-integer? port) (<= 0 port 65535)))
        (raise (make-condition (format "~a: expected a port's number or name, got" who) (list port)
                               #:kind 'wrong-type)))
      (let-values (((failure first) (getaddrinfo host (format "~a" port)
                                                 (c-new "struct addrinfo" #:ai_socktype SOCK_STREAM) &out)))
        (c-case failure
          ((0) (let next ((entry first) (found '()))
                 (if entry
                     (let ((copy (c-new "struct sockaddr_storage")))
                       (memcpy copy (.ai_addr entry) (.ai_addrlen entry))
                       (next (.ai_next entry) (cons (list (.ai_family entry) copy (.ai_addrlen entry)) found)))
                     (begin (freeaddrinfo first)
                            (reverse found)))))
          ((EAI_SYSTEM) (raise-errno 'system who errno host port))
          (else (raise (make-condition (format "~a: ~a:" who (gai_strerror failure)) (list host port)
                                       #:kind 'system))))))

    (define (unix-addresses path)
      (let ((address (c-new "struct sockaddr_un" AF_UNIX path)))
        (list (list AF_UNIX address (c-sizeof address)))))

    ;; A socket for the first of ADDRESSES with which (ATTACH socket pointer size) succeeds.
    (define (open-socket who addresses attach . subjects)
      (let next ((addresses addresses) (failure EADDRNOTAVAIL))
        (match addresses
          (() (apply raise-errno 'system who failure subjects))
          (((family pointer size) . others)
           (let* ((descriptor (socket family (bitwise-ior SOCK_STREAM SOCK_CLOEXEC) 0))
                  (failure (and (or (negative? descriptor) (negative? (attach descriptor pointer size)))
                                errno)))
             (cond ((not failure) descriptor)
                   (else (close descriptor)
                         (next (if (= failure EINTR) addresses others) failure))))))))

    ;;; Connections.

    ;; A peer that hangs up must make an error, and not end the program. Losing a standard stream still does.
    (define (on-broken-pipe number)
      (let ((streams (c-array "struct pollfd" 2)))
        (set! (.fd (c-ref streams 0)) STDOUT_FILENO)
        (set! (.fd (c-ref streams 1)) STDERR_FILENO)
        (poll streams 2 0)
        (when (any-bit-set? (bitwise-ior POLLERR POLLHUP)
                            (bitwise-ior (.revents (c-ref streams 0)) (.revents (c-ref streams 1))))
          (signal SIGPIPE SIG_DFL)
          (c:raise SIGPIPE))))

    (define (survive-broken-pipes)
      (let-values (((result action) (sigaction SIGPIPE #f &out)))
        (unless (.sa_handler action)
          (signal SIGPIPE on-broken-pipe))))

    ;; Closing the output port tells the peer that nothing more is coming.
    (define (connection who descriptor)
      (survive-broken-pipes)
      (let ((input (descriptor->input-port descriptor #:name "socket")))
        (values input
                (descriptor->output-port (checked 'system who (fcntl descriptor F_DUPFD_CLOEXEC 0))
                                         #:name "socket"
                                         #:at-end (lambda ()
                                                    (when (input-port-open? input)
                                                      (shutdown descriptor SHUT_WR)))))))

    (define (tcp-connect host port)
      (connection 'tcp-connect
                  (open-socket 'tcp-connect (internet-addresses 'tcp-connect host port) connect host port)))

    (define (unix-connect path)
      (connection 'unix-connect (open-socket 'unix-connect (unix-addresses path) connect path)))

    ;;; Listeners.

    ;; The holder is a port that is never read, and closes the socket when it is closed or collected.
    (define-record-type <listener>
      (make-listener holder)
      listener?
      (holder listener-holder))

    (define (start-listening descriptor pointer size)
      (setsockopt descriptor SOL_SOCKET SO_REUSEADDR (c-new "int" 1) (c-sizeof "int"))
      (if (negative? (bind descriptor pointer size)) -1 (listen descriptor SOMAXCONN)))

    (define (listener who addresses . subjects)
      (let ((descriptor (apply open-socket who addresses start-listening subjects)))
        (make-listener (descriptor->input-port descriptor #:name "listener"))))

    (define* (tcp-listen port #:key (host "127.0.0.1"))
      (listener 'tcp-listen (internet-addresses 'tcp-listen host port) host port))

    (define (unix-listen path)
      (listener 'unix-listen (unix-addresses path) path))

    (define (listening-descriptor listener)
      (descriptor-under (listener-holder listener)))

    (define (listener->descriptor listener)
      (port->descriptor (listener-holder listener)))

    (define (close-listener listener)
      (close-port (listener-holder listener)))

    (define (listener-port listener)
      (let ((own (c-new "struct sockaddr_storage")))
        (checked 'system 'listener-port
                 (getsockname (listening-descriptor listener) own (c-new socklen_t (c-sizeof own))))
        (reference-barrier listener)
        (c-case (.ss_family own)
          ((AF_INET) (ntohs (.sin_port (c-cast "struct sockaddr_in *" own))))
          ((AF_INET6) (ntohs (.sin6_port (c-cast "struct sockaddr_in6 *" own))))
          (else #f))))

    (define (listener-accept listener)
      (let ((descriptor (checked 'system 'listener-accept
                                 (accept4 (listening-descriptor listener) #f #f SOCK_CLOEXEC))))
        (reference-barrier listener)
        (connection 'listener-accept descriptor)))))
