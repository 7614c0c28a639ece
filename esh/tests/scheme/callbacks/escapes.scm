;; Nothing jumps over C's frames: C finishes, and the escape goes on when it returns.
(include "../report.inc")
(c-include "keeper.h" #:link "./libkeeper.so")

(define (sum count f) (let ((result (sum_locked count f))) (show 'returned) result))
(define seen '())
(show (guard (e (#t e))
        (dynamic-wind (lambda () #f)
                      (lambda () (sum 6 (lambda (i) (set! seen (cons i seen)) (if (= i 2) (raise 'stop) 10))))
                      (lambda () (show (is_locked))))))
;> 0
;> stop
(show seen (last_sum))
;> (2 1 0) 20
(show (call/cc (lambda (leave) (sum 3 (c-callback hook (lambda (i) (leave 'left)) #:on-error -1)))) (last_sum))
;> left -3
(show (call/cc (lambda (leave) (sum 1 (lambda (i) (sum 1 (lambda (j) (leave 'twice))))))))
;> twice
(fails (sum 1 (lambda (i) "text")))
;> the result of a callback: expected an exact integer for int, got "text"
(show (with-exception-handler (lambda (e) 7) (lambda () (apply_once raise-continuable 0))))
;> 7

;; A continuation can be re-entered while its callback runs, and not after.
(define inside #f)
(show (apply_once (lambda (n) (let ((turn (call/cc (lambda (k) (set! inside k) 0)))) (if (< turn n) (inside (+ turn 1)) turn))) 5))
;> 5
(fails (inside 0))
;> cannot re-enter this continuation: the C or host call that it was captured in has returned, or is another thread's

(dynamic-wind (lambda () #f)
              (lambda () (sum 1 (lambda (i) (exit 4))))
              (lambda () (show (is_locked))))
;> 1
;status 4
