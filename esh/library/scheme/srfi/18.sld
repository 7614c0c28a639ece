;;; SRFI 18: threads.

(define-library (srfi 18)
  (import (esh core))
  (export
   current-thread make-thread thread-join! thread-name thread-sleep! thread-specific thread-specific-set!
   thread-start! thread-terminate! thread-yield! thread?
   make-mutex mutex-lock! mutex-name mutex-specific mutex-specific-set! mutex-state mutex-unlock! mutex?
   condition-variable-broadcast! condition-variable-name condition-variable-signal!
   condition-variable-specific condition-variable-specific-set! condition-variable? make-condition-variable
   current-time seconds->time time->seconds time?
   abandoned-mutex-exception? current-exception-handler join-timeout-exception? raise
   terminated-thread-exception? uncaught-exception-reason uncaught-exception? with-exception-handler))
