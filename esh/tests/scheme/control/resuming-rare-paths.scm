;; Native code calls a failing primitive with every register live, and a continuation must bring them all back,
;; wherever the frames of the handler happen to be split.
(define (sum items) (do ((items items (cdr items)) (sum 0.0 (+ sum (* 2 (car items))))) ((null? items) sum)))
(define (beneath depth thunk) (if (= depth 0) (thunk) (+ 0 (beneath (- depth 1) thunk))))
(define (mended depth)
  (with-exception-handler (lambda (problem) (beneath depth (lambda () (use-value 100))))
    (lambda () (sum (list 0.5 'x 0.5 'y)))))
(write (map mended '(0 1 2 3 5 8 13)))
;> (402.0 402.0 402.0 402.0 402.0 402.0 402.0)
