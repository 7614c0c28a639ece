;; Threads do not drop owned pointers faster than the destructors run, nor wait for one that is waiting for them.
;stress 5000
(import (srfi 18))
(include "../report.inc")
(c-include "semaphore.h")

(define (spawn thunk) (thread-start! (make-thread thunk)))
(define (drop-owned count destructor)
  (do ((i 0 (+ i 1))) ((= i count)) (c-own (malloc 16) destructor)))

(define made (make-vector 3 0))
(define destroyed 0)
(define most-waiting 0)
(define (free-slowly pointer)
  (set! most-waiting (max most-waiting (- (apply + (vector->list made)) destroyed)))
  (set! destroyed (+ destroyed 1))
  (usleep 20)
  (free pointer))
(define (producer index)
  (spawn (lambda ()
           (do ((count 100 (+ count 100))) ((> count 5000))
             (drop-owned 100 free-slowly)
             (vector-set! made index count)))))
(for-each thread-join! (map producer '(0 1 2)))
(collect-garbage)
(show (or (< most-waiting 4000) most-waiting) (> destroyed 14900))
;> #t #t

;; These waits are in C, where a thread runs no destructors.
(define (semaphore) (let ((semaphore (c-new "sem_t"))) (sem_init semaphore 0 0) semaphore))
(define begun (semaphore))
(define allowed (semaphore))
(define main (current-thread))
(define has-begun #f)
(define (free-when-allowed pointer)
  (unless (or has-begun (eq? (current-thread) main))
    (set! has-begun #t)
    (sem_post begun)
    (sem_wait allowed))
  (free pointer))
(define stuck
  (spawn (lambda ()
           (do () (has-begun) (drop-owned 10 free-when-allowed) (collect-garbage)))))
(sem_wait begun)
(set! destroyed 0)
(drop-owned 1000 free-slowly)
(show destroyed)
;> 0
(sem_post allowed)
(thread-join! stuck)
(collect-garbage)
(show (> destroyed 900))
;> #t
