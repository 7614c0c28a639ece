;; SRFI 125's operations, and tables against a model.
(import (scheme base) (scheme write) (srfi 1) (scheme hash-table) (scheme comparator) (prefix (srfi 69) old:))
(include "../report.inc")

(define (table . entries) (apply hash-table default-comparator entries))
(define sample (table 'a 1 '(b) 2 3 3))
(show (hash-table-ref sample '(b)) (hash-table-ref sample 3.0 list -) (hash-table-ref sample 'z list)
      (old:hash-table? sample))
;> 2 -3 () #t
(hash-table-update! sample 'a -)
(hash-table-update!/default sample 'n - 5)
(show (hash-table-intern! sample 'i list) (hash-table-delete! sample 3 'z 'i) (hash-table->alist sample))
;> () 2 ((a . -1) ((b) . 2) (n . -5))
(show (hash-table-fold (lambda (key value sum) (+ value sum)) 0 sample)
      (hash-table-find (lambda (key value) (and (pair? key) value)) sample list))
;> -4 2
(show (hash-table=? default-comparator sample (hash-table-copy sample))
      (hash-table-values (hash-table-map - default-comparator sample)))
;> #t (1 -2 5)
(show (map (lambda (combine!) (hash-table->alist (combine! (table 1 'a 2 'b) (table 2 'c 3 'd))))
           (list hash-table-union! hash-table-intersection! hash-table-difference! hash-table-xor!)))
;> (((1 . a) (2 . b) (3 . d)) ((2 . b)) ((1 . a)) ((1 . a) (3 . d)))
(fails (hash-table-ref sample 'z))
;> hash-table-ref: the table has no key z
(fails (hash-table-set! '() 1 2))
;> hash-table-set!: expected a hash table as argument 1, got ()
(fails (make-hash-table eq? 'weak-keys))
;> make-hash-table: tables do not support weak-keys

;; A walk or an update may change the table under itself.
(let ((numbers (alist->hash-table (map cons (iota 50) (iota 50)))) (seen 0))
  (hash-table-walk numbers (lambda (key value)
                             (set! seen (+ seen 1))
                             (hash-table-delete! numbers key (- 49 key))))
  (hash-table-set! numbers 'x 1)
  (hash-table-update! numbers 'x (lambda (value) (hash-table-clear! numbers) (+ value 1)))
  (show seen (hash-table->alist numbers)))
;> 25 ((x . 2))

(let ((table (make-hash-table eqv?)))
  (let loop ((turn 0) (seed 1) (model '()))
    (let* ((seed (modulo (* seed 48271) 2147483647)) (key (modulo seed 97)))
      (cond ((= turn 1500) (show (equal? (hash-table-keys table) (reverse model))))
            ((even? (quotient turn 300))
             (hash-table-set! table key turn)
             (loop (+ turn 1) seed (lset-adjoin eqv? model key)))
            ((and (pair? model) (even? key))
             (hash-table-pop! table)
             (loop (+ turn 1) seed (cdr model)))
            (else (hash-table-delete! table key)
                  (loop (+ turn 1) seed (delete key model)))))))
;> #t
