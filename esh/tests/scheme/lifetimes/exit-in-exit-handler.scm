;; An exit handler may exit with another status, and the rest of the end still follows.
;status 5
;stress 1000000
(include "announced.inc")
(define log (own "log"))
(atexit (lambda () (use log) (exit 5)))
;> log
