;; A thread of C's that has called a callback may do so again, so what that can come to is not destroyed.
;stress 1000000
(include "announced.inc")
(c-inline "#include <pthread.h>
           #include <unistd.h>
           static void (*tick)(void);
           volatile int has_ticked;
           static void *ticker(void *unused) { for (;; has_ticked = 1, usleep(50)) tick(); }
           void start(void (*function)(void)) { pthread_t thread; tick = function; pthread_create(&thread, 0, ticker, 0); }")
(define samples (own "samples"))
(define log (own "log"))
(start (lambda () (use samples)))
(do () ((= has_ticked 1)) (usleep 100))
;> log
