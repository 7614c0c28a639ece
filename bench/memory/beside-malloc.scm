;;; How much slower short-lived allocation runs while C holds 1 GB of malloc blocks, each pointing to the last.
;;;
;;; A round allocates 48 GB and gives C a closure now and then, so it pays for at least one full collection.

(c-inline "
  #include <stdlib.h>
  #include <string.h>
  void *volatile held;
  void hold(size_t bytes) {
    for (size_t i = 0; i < bytes / 256; i++) {
      void **block = memset(malloc(256), 1, 256);
      *block = held;
      held = block;
    }
  }
  int call(int (*function)(void)) { return function(); }")

(define latest #f)

(define (figure name) (cdr (assq name (gc-stats))))

(define (measure title)
  (let ((start (clock)) (full (figure 'full-collections)))
    (do ((step 0 (+ step 1))) ((= step 3072))
      (call (lambda () step))
      (do ((i 0 (+ i 1))) ((= i 1048576))
        (set! latest (cons i i))))
    (let ((milliseconds (quotient (* 1000 (- (clock) start)) CLOCKS_PER_SEC)))
      (format #t "~a: ~a ms of CPU, ~a full collections~%" title milliseconds (- (figure 'full-collections) full))
      milliseconds)))

(define alone (measure "alone"))
(hold (expt 2 30))
(format #t "ratio ~a~%" (/ (round (/ (* 100.0 (measure "beside 1 GB")) alone)) 100))
