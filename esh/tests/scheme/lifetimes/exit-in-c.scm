;; C's own `exit` destroys what the program owns too.
;status 3
;stress 1000000
(include "announced.inc")
(c-inline "#include <stdlib.h>
           void give_up(void *state) { exit(3); }")
(define state (own "state"))
(define log (own "log"))
(define (main) (use log) (give_up state) (use log))
(main)
;> log
