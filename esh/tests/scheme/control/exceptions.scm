(include "../report.inc")

(show (guard (e ((symbol? e) (list 'symbol e)) ((string? e) 'string)) (raise 'oops)))
;> (symbol oops)
(show (guard (e ((assq 'b e) => cdr)) (guard (e ((assq 'a e) => cdr)) (raise '((b . 2))))))
;> 2
(show (with-exception-handler (lambda (e) (* e 2)) (lambda () (+ 1 (raise-continuable 20)))))
;> 41
(show (guard (e (#t (list (error-object? e) (error-object-message e) (error-object-irritants e))))
        (error "bad" 1 "two")))
;> (#t "bad" (1 "two"))

;; A guard that declines goes back to where the object was raised.
(show (with-exception-handler
       (lambda (e) 10)
       (lambda ()
         (guard (e ((begin (display "test ") #f) 'never))
           (dynamic-wind (lambda () (display "in "))
                         (lambda () (+ 1 (raise-continuable 'x)))
                         (lambda () (display "out ")))))))
;> in out test in out 11

;; A handler runs under the handlers outside its own.
(fails (with-exception-handler (lambda (e) (error "second" e)) (lambda () (raise 'first))))
;> second first
(fails (with-exception-handler (lambda (e) 0) (lambda () (raise 'first))))
;> an exception handler returned from raise, which cannot be continued: first
