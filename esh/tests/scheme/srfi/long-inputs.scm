;; Inputs on which quadratic time would not end.
;stress 500000
(import (srfi 1) (srfi 69) (srfi 130) (srfi 132))
(include "../report.inc")

(define size 100000)
(define numbers (iota size))
(show (fold-right + 0 numbers) (length (append-map list numbers)) (length (delete-duplicates numbers)))
;> 4999950000 100000 100000
(show (match numbers ((_ ... last) last)) (vector-select! < (make-vector size 1) 5)
      (car (list-sort > numbers)))
;> 99999 1 99999
(show (string-contains (make-string size #\a) (string-append (make-string (/ size 2) #\a) "b")))
;> #f
(let ((table (make-hash-table (lambda (left right) (= left right)) (lambda (key) (* key 4294967296)))))
  (for-each (lambda (n) (hash-table-set! table n n)) numbers)
  (show (hash-table-size table)))
;> 100000
