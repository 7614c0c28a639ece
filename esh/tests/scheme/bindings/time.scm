(import (esh libc))
(include "../report.inc")
(setenv "TZ" "CET-1CEST,M3.5.0,M10.5.0/3" 1)

(define summer (seconds->date 1720000000))
(show (.year summer) (.month summer) (.day summer) (.hour summer) (.weekday summer) (.offset summer) (.zone summer))
;> 2024 7 3 11 3 7200 "CEST"
(show (date->string summer) (date->seconds summer) (date->string summer ""))
;> "2024-07-03T11:46:40+0200" 1720000000 ""
(show (date->string (seconds->date 0 #:offset -12600) "%a %F %R %Z %s %%s"))
;> "Wed 1969-12-31 20:30 -0330 0 %s"
(show (date->seconds (string->date "2024-07-03T09:46:40Z")) (.offset (string->date "1 Jan 2024" "%d %b %Y")))
;> 1720000000 3600
(fails (make-date 2023 2 29))
;> make-date: there is no such time: (2023 2 29 0 0 0)
(fails (string->date "2024-07-03 and more" "%F"))
;> string->date: expected a date like %F, got "2024-07-03 and more"

;; A signal does not cut a sleep short.
(signal SIGALRM (lambda (number) (show 'alarm)))
(define start (current-jiffy))
(ualarm 10000 0)
(sleep-seconds 0.1)
(show (>= (- (current-jiffy) start) (/ (jiffies-per-second) 10)))
;> alarm
;> #t
