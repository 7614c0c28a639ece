(include "../report.inc")
(import (srfi 18))
(define (spawn thunk) (thread-start! (make-thread thunk)))

(define lock (make-mutex))
(define total 0)
(define (count-up) (do ((i 0 (+ i 1))) ((= i 5000)) (mutex-lock! lock) (set! total (+ total 1)) (mutex-unlock! lock)))
(for-each thread-join! (list (spawn count-up) (spawn count-up) (spawn count-up)))
(show total (mutex-state lock))
;> 15000 not-abandoned

(define changed (make-condition-variable))
(define slot #f)
(define (when-slot is-ready? action)
  (mutex-lock! lock)
  (if (is-ready? slot)
      (let ((result (action))) (condition-variable-broadcast! changed) (mutex-unlock! lock) result)
      (begin (mutex-unlock! lock changed) (when-slot is-ready? action))))
(spawn (lambda () (do ((i 0 (+ i 1))) ((= i 200)) (when-slot not (lambda () (set! slot i))))))
(show (do ((i 0 (+ i 1)) (sum 0 (+ sum (when-slot values (lambda () (let ((n slot)) (set! slot #f) n))))))
          ((= i 200) sum)))
;> 19900

(mutex-lock! lock)
(show (eq? (mutex-state lock) (current-thread))
      (thread-join! (spawn (lambda () (mutex-lock! lock 0.01))))
      (mutex-unlock! lock changed 0.01))
;> #t #f #f

(thread-join! (spawn (lambda () (mutex-lock! lock))))
(show (guard (problem ((abandoned-mutex-exception? problem) 'abandoned)) (mutex-lock! lock)))
;> abandoned
