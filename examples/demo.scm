;;; From real headers to native calls and back: `make demo`.

(define (say . parts)
  (for-each display parts)
  (newline))

;; libc is in reach with no import.
(define-values (status system) (uname &out))
(say "libc: this is " (.sysname system) ", where ENOENT means \"" (strerror ENOENT) "\"")

;; A header brings its functions, types and constants, and its library is found.
(c-include "zlib.h")
(define text (make-bytevector 10000 65))
(define packed (make-bytevector (compressBound 10000)))
(define size (c-new uLongf (bytevector-length packed)))
(assert (= (compress packed size text 10000) Z_OK))
(say "zlib: 10000 bytes compress to " (c-ref size))

;; A closure is a C callback.
(c-include "sqlite3.h")
(define-values (opened database) (sqlite3_open ":memory:" &out))
(sqlite3_exec database "select 6 * 7"
              (lambda (data count cells names)
                (say "sqlite: " (c-ref names 0) " = " (c-ref cells 0))
                0)
              #f #f)
(sqlite3_close database)

;; A hot loop becomes native code that calls C directly.
(define (count-letters limit)
  (do ((i 0 (+ i 1))
       (letters 0 (if (zero? (isalpha (bitwise-and i 127))) letters (+ letters 1))))
      ((= i limit) letters)))
(say "native: " (count-letters 64000000) " letters in 64000000 calls of isalpha")
