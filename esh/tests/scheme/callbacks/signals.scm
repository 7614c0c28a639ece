;; A signal's handler runs at a safe point, so it can allocate, and escape from an endless loop.
;stress 10000
(define ticks 0)
(define period (c-new "struct timeval" #:tv_usec 1000))
(display (call/cc (lambda (leave)
                    (signal SIGALRM (lambda (number)
                                      (set! ticks (+ ticks (length (list number))))
                                      (when (= ticks 20) (leave "interrupted"))))
                    (setitimer ITIMER_REAL (c-new "struct itimerval" period period) #f)
                    (let spin ((garbage '())) (spin (list (null? garbage)))))))
;> interrupted
(setitimer ITIMER_REAL (c-new "struct itimerval") #f)
