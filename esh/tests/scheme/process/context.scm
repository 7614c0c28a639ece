;; The command line, features and the clocks.
;compiled: its command line names the compiled file
(include "../report.inc")

(show (command-line))
;> ("context.scm")
(show (car (memq 'r7rs (features))) (memq 'no-such-feature (features)))
;> r7rs #f
(show (inexact? (current-second)) (exact-integer? (current-jiffy)) (jiffies-per-second))
;> #t #t 1000000000
(show (<= (current-jiffy) (current-jiffy)))
;> #t
