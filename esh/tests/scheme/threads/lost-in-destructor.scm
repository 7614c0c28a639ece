;; Destructors go on when the thread that was running them is lost to a fork, or ends inside one.
;stress 20000
(include "../report.inc")
(c-include "semaphore.h")

(define (semaphore) (let ((semaphore (c-new "sem_t"))) (sem_init semaphore 0 0) semaphore))
(define begun (semaphore))
(define allowed (semaphore))
(define (drop-owned destructor) (do ((i 0 (+ i 1))) ((= i 50)) (c-own (malloc 16) destructor)) (collect-garbage))
(define (destructors-run?)
  (let ((has-run #f))
    (drop-owned (lambda (pointer) (set! has-run #t) (free pointer)))
    has-run))

(define has-begun #f)
(define main (pthread_self))
(define (never-finish pointer)
  (unless (or has-begun (= (pthread_self) main))
    (set! has-begun #t)
    (sem_post begun)
    (sem_wait allowed)
    (pthread_exit #f)))
(define (work unused) (drop-owned never-finish) (work unused))
(define-values (status thread) (pthread_create &out #f work #f))
(sem_wait begun)

(define child (fork))
(when (= child 0) (exit (destructors-run?)))
(define-values (pid child-status) (waitpid child &out 0))
(sem_post allowed)
(pthread_join thread #f)
(show child-status (destructors-run?))
;> 0 #t
