;; A signal handler of C's may have interrupted anything, so its `exit` runs no destructor.
;status 3
;stress 1000000
(include "announced.inc")
(c-inline "#include <signal.h>
           #include <stdlib.h>
           static void quit(int number) { exit(3); }
           void interrupt(void) { signal(SIGUSR1, quit); raise(SIGUSR1); }")
(define log (own "log"))
(display "before\n")
(interrupt)
;> before
