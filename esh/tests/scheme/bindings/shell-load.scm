;; Much data in every direction at once does not deadlock, and no descriptor or process is left behind.
(import (esh shell))
(include "../report.inc")

(define (descriptors) (length (directory-files "/proc/self/fd")))
(define before (descriptors))
(define text (make-string 2000000 #\x))
(show (string-length (run/string (pipe (cat) (cat)) (<< ,text))))
;> 2000000
(let-values (((status output errors) (run/capture (tee /dev/stderr) (<< ,text))))
  (show status (string-length output) (string-length errors)))
;> 0 2000000 2000000
(show (run/status (true) (<< ,text)))
;> 0
(do ((turn 0 (+ turn 1))) ((= turn 10))
  (guard (problem (#t #f)) (run/string (pipe (echo) (false)) (> 2 /dev/null))))
(show (- (descriptors) before) (waitpid -1 #f WNOHANG))
;> 0 -1
