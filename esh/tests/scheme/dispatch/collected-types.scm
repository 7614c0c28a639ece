;; Types that are made without end are collected, and those still in reach go on working.
(include "../report.inc")
;stress 5000

(define (fresh-record n)
  (define-record-type cell (make-cell content) cell? (content content))
  (list cell (make-cell n) cell? content))
(define (fresh-instance n)
  (define-class <parent> () (content #:init-value n))
  (define-class <child> (<parent>))
  (make <child>))
(define (churn count make)
  (do ((n 0 (+ n 1))) ((= n count)) (make n)))
(churn 2100 fresh-record)
(churn 2100 (lambda (n) (make-class '() '() #:name '<parent>) (make-class '() '() #:name '<child>)))

(define kept (fresh-record 'kept))
(define orphan (cadr (fresh-record 'orphan)))
(define instance (fresh-instance 'slot))
(define-method (describe (x (car kept))) 'mine)
(define-method (describe x) 'other)
(define boxes (map (lambda (n) (make-weak-box (car (fresh-record n)))) (make-list 100 0)))
(collect-garbage)
(churn 500 fresh-record)
(show (< (apply + (map (lambda (box) (if (weak-box-value box) 1 0)) boxes)) 10))
;> #t
(match kept
  ((type record mine? content)
   (show (content record) (mine? record) (mine? orphan) (eq? (type-of record) type)
         (map describe (list record orphan record orphan)))))
;> kept #t #f #t (mine other mine other)
(show orphan instance (map class-name (class-precedence-list (type-of instance))))
;> #<cell content: orphan> #<child content: slot> (<child> <parent> <object> <top>)
