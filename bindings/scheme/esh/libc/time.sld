;;; Dates, with months and years counted as people count them, and sleeping.

(define-library (esh libc time)
  (import (scheme base) (scheme time) (esh) (esh c) (esh libc errors) (esh libc headers) (esh regexp))
  (export current-date date->seconds date->string date? make-date seconds->date sleep-seconds string->date)
  (begin
    ;; The offset is in seconds east of UTC.
    (define-record-type <date>
      (date year month day hour minute second weekday offset zone)
      date?
      (year date-year) (month date-month) (day date-day) (hour date-hour) (minute date-minute)
      (second date-second) (weekday date-weekday) (offset date-offset) (zone date-zone))

    (define (broken-down year month day hour minute second)
      (c-new "struct tm" #:tm_year (- year 1900) #:tm_mon (- month 1) #:tm_mday day
             #:tm_hour hour #:tm_min minute #:tm_sec second #:tm_isdst -1))

    (define (date->broken-down date)
      (broken-down (date-year date) (date-month date) (date-day date)
                   (date-hour date) (date-minute date) (date-second date)))

    ;; An offset of #f is the local zone's.
    (define* (seconds->date seconds #:key offset)
      (let ((parts (c-new "struct tm"))
            (whole (c-new time_t (+ (exact (floor seconds)) (or offset 0)))))
        (tzset)
        (checked 'system 'seconds->date ((if offset gmtime_r localtime_r) whole parts) seconds)
        (date (+ (.tm_year parts) 1900) (+ (.tm_mon parts) 1) (.tm_mday parts)
              (.tm_hour parts) (.tm_min parts) (.tm_sec parts) (.tm_wday parts)
              (or offset (.tm_gmtoff parts))
              (cond ((not offset) (c-string (.tm_zone parts)))
                    ((zero? offset) "UTC")
                    (else (format "~a~2,'0d~2,'0d" (if (negative? offset) "-" "+")
                                  (quotient (abs offset) 3600) (remainder (quotient (abs offset) 60) 60)))))))

    (define (date->seconds date)
      (- (timegm (date->broken-down date)) (date-offset date)))

    (define* (current-date #:key offset)
      (seconds->date (current-second) #:offset offset))

    ;; C would carry the 30th of February over into March.
    (define* (make-date year month day #:key (hour 0) (minute 0) (second 0) offset)
      (let* ((parts (broken-down year month day hour minute second))
             (date (seconds->date (if offset (- (timegm parts) offset) (mktime parts)) #:offset offset))
             (asked (list year month day hour minute second)))
        (unless (equal? asked (map (lambda (field) (field date))
                                   (list date-year date-month date-day date-hour date-minute date-second)))
          (raise (make-condition "make-date: there is no such time:" (list asked) #:kind 'out-of-range)))
        date))

    (define iso-8601 "%Y-%m-%dT%H:%M:%S%z")

    (define* (date->string date #:optional (template iso-8601))
      (let ((parts (date->broken-down date))
            ;; `strftime` takes the date for a local one when it works out %s. The space tells an empty
            ;; result from one that did not fit.
            (template (regexp-replace "%[%s]" (string-append " " template)
                                      (lambda (directive)
                                        (if (equal? directive "%s")
                                            (number->string (date->seconds date))
                                            directive)))))
        (timegm parts)
        (set! (.tm_gmtoff parts) (date-offset date))
        (set! (.tm_zone parts) (date-zone date))
        (let try ((room 256))
          (let* ((buffer (make-bytevector room))
                 (count (strftime buffer room template parts)))
            (if (zero? count) (try (* room 4)) (utf8->string buffer 1 count))))))

    (define* (string->date text #:optional (template iso-8601) #:key offset)
      (let* ((parts (broken-down 1970 1 1 0 0 0))
             (unset LONG_MIN))
        (set! (.tm_gmtoff parts) unset)
        (unless (equal? (c-string (strptime text template parts)) "")
          (raise (make-condition (format "string->date: expected a date like ~a, got" template) (list text)
                                 #:kind 'read)))
        (make-date (+ (.tm_year parts) 1900) (+ (.tm_mon parts) 1) (.tm_mday parts)
                   #:hour (.tm_hour parts) #:minute (.tm_min parts) #:second (.tm_sec parts)
                   #:offset (if (= (.tm_gmtoff parts) unset) offset (.tm_gmtoff parts)))))

    (define (sleep-seconds seconds)
      (let-values (((whole part) (floor/ (exact (round (* (max seconds 0) 1e9))) 1000000000)))
        (let ((left (c-new "struct timespec" whole part)))
          (checked 'system 'sleep-seconds (nanosleep left left) seconds)
          (if #f #f))))))
