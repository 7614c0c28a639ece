(include "../report.inc")
(import (srfi 18))
(define (spawn thunk) (thread-start! (make-thread thunk)))

(show (map thread-join! (map (lambda (n) (spawn (lambda () (apply + (make-list 1000 n))))) '(1 2 3))))
;> (1000 2000 3000)

(define depth (make-parameter 0))
(show (thread-join! (parameterize ((depth 1)) (spawn (lambda () (depth))))) (depth))
;> 1 0

(define named (make-thread (lambda () (thread-specific (current-thread))) 'worker))
(thread-specific-set! named 42)
(show named (thread-name named) (thread-join! (thread-start! named)))
;> #<thread worker> worker 42
(fails (thread-start! named))
;> thread-start!: expected a thread that has not been started as argument 1, got #<thread worker>

(show (guard (problem ((uncaught-exception? problem) (uncaught-exception-reason problem)))
        (thread-join! (spawn (lambda () (raise 'trouble))))))
;> trouble

(define spinner (spawn (lambda () (let spin () (spin)))))
(show (thread-join! spinner 0.01 'late)
      (guard (problem ((join-timeout-exception? problem) 'timeout)) (thread-join! spinner 0)))
;> late timeout
(collect-garbage)
(thread-terminate! spinner)
(show (guard (problem ((terminated-thread-exception? problem) 'terminated)) (thread-join! spinner)))
;> terminated

(define elsewhere (thread-join! (spawn (lambda () (call/cc values)))))
(fails (elsewhere 1))
;> cannot re-enter this continuation: the C or host call that it was captured in has returned, or is another thread's
