;; Coming back into a mapping leaves its earlier results as they were.
(include "../report.inc")

(define (every-result mapper items)
  (let ((again #f) (results '()))
    (define (step item)
      (if (= item 2) (call/cc (lambda (resume) (set! again resume) item)) item))
    (let ((result (mapper step items)))
      (set! results (cons result results))
      (if (< (length results) 3) (again (* 10 (length results))) (reverse results)))))
(show (every-result map '(1 2 3)))
;> ((1 2 3) (1 10 3) (1 20 3))
(show (every-result vector-map #(1 2 3)))
;> (#(1 2 3) #(1 10 3) #(1 20 3))
