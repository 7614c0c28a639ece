;; A loop that drops its ports does not run out of descriptors.
(include "../report.inc")

(define limit (c-new "struct rlimit" 40 40))
(show (setrlimit RLIMIT_NOFILE limit))
;> 0
(show (do ((count 0 (+ count 1)))
          ((= count 500) count)
        (open-input-file "/dev/null")))
;> 500
