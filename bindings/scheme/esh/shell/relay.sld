;;; Gives what a port has read ahead back to its descriptor, so that a command starts where Scheme has got to, and
;;; Scheme goes on where the command stopped.
;;;
;;; A pipe or a socket takes nothing back. So the descriptor becomes a new pipe, and a thread, its relay, sends
;;; into that first the bytes that were read ahead and then all that the old one brings.

(define-library (esh shell relay)
  (import (scheme base) (only (srfi 1) alist-delete)
          (only (srfi 18) make-mutex make-thread mutex-lock! mutex-unlock! thread-join! thread-start!)
          (esh) (esh c) (esh libc errors) (esh libc headers) (esh libc ports) (esh libc streams))
  (export shared-descriptor)
  (begin
    (define chunk-size 16384)

    ;; A write to the descriptor of the port STOP ends the thread. INODE is that of its pipe.
    (define-record-type <relay>
      (make-relay thread stop inode)
      relay?
      (thread relay-thread)
      (stop relay-stop)
      (inode relay-inode))

    ;; The last relay of each descriptor. The next takes over its source, so that they never form a chain.
    (define relays '())
    (define lock (make-mutex))

    (define-syntax must
      (syntax-rules ()
        ((_ call) (checked 'system "cannot share input" call))))

    ;; The descriptor of PORT or #f, as by `descriptor-under`. A terminal stays one, since programs ask for that.
    (define (shared-descriptor port)
      (let ((descriptor (descriptor-under port)))
        (when (and descriptor (input-port? port) (has-read-ahead? (stream-under port)) (zero? (isatty descriptor)))
          (mutex-lock! lock)
          (unwind-protect (give-back (stream-under port) descriptor)
            (mutex-unlock! lock)))
        descriptor))

    (define (has-read-ahead? stream)
      (or (._IO_save_base stream) (not (eqv? (._IO_read_ptr stream) (._IO_read_end stream)))))

    (define (give-back stream descriptor)
      (match-let (((source . unsent) (or (stop-relay descriptor) (cons (detach descriptor) (bytevector)))))
        (start-relay descriptor source (bytevector-append (read-to-end stream) unsent))))

    ;; A copy of DESCRIPTOR, which is itself left at an end of input.
    (define (detach descriptor)
      (let ((source (must (fcntl descriptor F_DUPFD_CLOEXEC 3))))
        (replace descriptor (must (open _PATH_DEVNULL (bitwise-ior O_RDONLY O_CLOEXEC))))
        source))

    (define (replace descriptor new)
      (must (dup3 new descriptor (if (zero? (fcntl descriptor F_GETFD)) 0 O_CLOEXEC)))
      (close new))

    ;; This goes around the port, which must not learn of an end that is none.
    (define (read-to-end stream)
      (let ((buffer (make-bytevector chunk-size)) (gathered (open-output-bytevector)))
        (do ((count (fread buffer 1 chunk-size stream) (fread buffer 1 chunk-size stream)))
            ((zero? count) (clearerr stream) (get-output-bytevector gathered))
          (write-bytevector buffer gathered 0 count))))

    (define (inode descriptor)
      (let ((status (c-new "struct stat")))
        (must (fstat descriptor status))
        (.st_ino status)))

    (define (start-relay descriptor source unsent)
      (let ((ends (c-array "int" 2)) (stop (descriptor->output-port (must (eventfd 0 EFD_CLOEXEC)))))
        (must (pipe2 ends O_CLOEXEC))
        (fcntl (c-ref ends 1) F_SETFL O_NONBLOCK)
        (replace descriptor (c-ref ends 0))
        (let ((thread (make-thread (lambda () (forward unsent source (c-ref ends 1) stop)))))
          (set! relays (cons (cons descriptor (make-relay (thread-start! thread) stop (inode descriptor))) relays)))))

    ;; What `forward` gives, if a relay feeds DESCRIPTOR. One for an earlier file of that number is left to end
    ;; with its readers.
    (define (stop-relay descriptor)
      (match (assv descriptor relays)
        (#f #f)
        ((_ . relay)
         (set! relays (alist-delete descriptor relays))
         (and (= (relay-inode relay) (inode descriptor))
              (begin (eventfd_write (descriptor-under (relay-stop relay)) 1)
                     (unwind-protect (thread-join! (relay-thread relay))
                       (close-port (relay-stop relay))))))))

    ;; Sends UNSENT and then SOURCE to SINK, which it closes. If it is stopped it gives SOURCE and the bytes that
    ;; are still unsent; if the input or its readers end, #f.
    (define (forward unsent source sink stop)
      (define buffer (make-bytevector chunk-size))
      (define watched (c-array "struct pollfd" 3))
      (define (watch index descriptor events)
        (set! (.fd (c-ref watched index)) descriptor)
        (set! (.events (c-ref watched index)) events))
      (define (has? index events)
        (any-bit-set? events (.revents (c-ref watched index))))
      (define (finish)
        (close source)
        #f)
      (block-broken-pipes)
      (watch 0 (descriptor-under stop) POLLIN)
      (unwind-protect
          (let next ((unsent unsent))
            (define size (bytevector-length unsent))
            (watch 1 sink (if (zero? size) 0 POLLOUT))
            (watch 2 (if (zero? size) source -1) POLLIN)
            (must (poll watched 3 -1))
            (cond ((has? 0 POLLIN) (cons source unsent))
                  ((has? 1 POLLERR) (finish))
                  ((positive? size) (next (bytevector-copy unsent (max 0 (c:write sink unsent size)))))
                  (else (let ((count (c:read source buffer chunk-size)))
                          (cond ((positive? count) (next (bytevector-copy buffer 0 count)))
                                ((and (negative? count) (memv errno (list EINTR EAGAIN))) (next unsent))
                                (else (finish)))))))
        (close sink)
        (reference-barrier stop)))

    ;; The last reader may leave between a poll and a write.
    (define (block-broken-pipes)
      (let ((signals (c-new sigset_t)))
        (sigaddset signals SIGPIPE)
        (pthread_sigmask SIG_BLOCK signals #f)))))
