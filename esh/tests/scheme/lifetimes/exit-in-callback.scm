;; `exit` in a callback destroys what the program owns, but for the arguments of the calls that it cuts short.
;status 3
;stress 1000000
(include "announced.inc")
(c-inline "void run(void *state, void (*step)(void)) { step(); }")
(define outer (own "outer"))
(define inner (own "inner"))
(define log (own "log"))
(define (step count)
  (use log)
  (when (= count 30000) (run inner (lambda () (use log) (exit 3)))))
(define (main)
  (let ((local (own "local")))
    (do ((count 0 (+ count 1))) (#f)
      (run (if (< count 30000) log outer) (lambda () (step count)))
      (use local))))
(main)
;> local
;> log
