;; Keys that are equivalent find each other, whatever they are made of.
;stress 20000
(import (srfi 1) (srfi 69))
(include "../report.inc")

(define (finds? same? key other)
  (hash-table-exists? (alist->hash-table (list (cons key #t)) same?) other))
(define (changed text) (let ((copy (string-copy text))) (string-set! copy 0 #\λ) copy))
(define (nested depth) (fold (lambda (n inner) (vector inner)) 0 (iota depth)))

(show (map (lambda (make) (finds? eqv? (make) (make)))
           (list (lambda () (expt 7 40)) (lambda () (/ 1 3)) (lambda () (* 1e200 2))
                 (lambda () (sqrt -4)) vector)))
;> (#t #t #t #t #f)
(show (finds? eqv? 1 1.0) (finds? = 1 1.0) (finds? = 1/2 0.5) (finds? = (expt 2 80) (expt 2.0 80))
      (finds? = 0 -0.0))
;> #f #t #t #t #t
(show (finds? eqv? +nan.0 (- +nan.0)) (finds? equal? "λb" (changed "ab"))
      (finds? string-ci=? "Straße" "STRASSE"))
;> #t #t #t
(show (finds? equal? (circular-list 1 2) (circular-list 1 2 1 2))
      (finds? equal? (nested 70000) (nested 70000)))
;> #t #t
(let ((numbers (c-array "int" 4)))
  (show (finds? eqv? numbers (c-cast "void *" numbers))
        (finds? equal? (list strlen) (list (c-cast "void *" strlen)))))
;> #t #t
(show (< -1 (hash '(1 "a") 10) 10) (< -1 (string-hash "a" 3) 3))
;> #t #t

(let ((table (make-hash-table (lambda (left right) (= left right)) (lambda (key bound) (modulo key bound)))))
  (hash-table-set! table 1 'old)
  (show (hash-table->alist (hash-table-merge! table (alist->hash-table '((1 . new) (2 . two) (2 . later)))))))
;> ((1 . new) (2 . two))
(fails (make-hash-table (lambda (left right) #t)))
;> make-hash-table: a hash function is needed for #<procedure>
(fails (hash-table-set! (make-hash-table string=?) 5 5))
;> string-hash: expected a string as argument 1, got 5
