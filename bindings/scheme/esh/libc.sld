;;; The C library: all that its headers declare, and Scheme's shape for what is clumsy in C's.

(define-library (esh libc)
  (export (all-from (esh libc headers) (esh libc files) (esh libc ports) (esh libc sockets) (esh libc time))))
