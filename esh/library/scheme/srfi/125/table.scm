;;; The table itself. Only this file knows its layout.
;;;
;;; Each entry is in the chain of one bucket, and in a vector that keeps the order of insertion. So the order
;;; of a walk never depends on addresses. A deleted entry loses its hash and stays in that vector until the
;;; next rebuild, which makes a new one; a walk can therefore go on whatever its procedure does to the table.
;;;
;;; Threads that change a table without a lock can lose entries, and can tie a chain into a circle. No sound chain
;;; is longer than the capacity, so every walk of one ends there.

(define-record-type <hash-table>
  (new-table same? given-hash hash buckets order used size)
  hash-table?
  (size hash-table-size set-table-size!)
  (same? hash-table-equivalence-function)
  (given-hash hash-table-hash-function)
  ;; Gives well-mixed bits, and agrees with `same?`.
  (hash table-hash)
  (buckets table-buckets set-table-buckets!)
  (order table-order set-table-order!)
  ;; How much of the order has been filled.
  (used table-used set-table-used!))

(%show-fields! <hash-table> 1)

(define-record-type entry
  (new-entry hash key value next)
  #f
  (hash entry-hash set-entry-hash!)
  (key entry-key set-entry-key!)
  (value entry-value set-entry-value!)
  (next entry-next set-entry-next!))

;; The capacity is a power of two, and is the length of both vectors.
(define least-capacity 8)

(define (make-table same? given-hash hash)
  (new-table same? given-hash hash (make-vector least-capacity #f) (make-vector least-capacity #f) 0 0))

(define (check-table who position object)
  (unless (hash-table? object)
    (%wrong-argument who position "a hash table" object)))

;; The hash of a key in the table that is the first argument of `who`.
(define (hash-in who table key)
  (check-table who 0 table)
  ((table-hash table) key))

(define (bucket-of hash buckets)
  (bitwise-and hash (- (vector-length buckets) 1)))

(define (find-entry table key hash)
  (let ((buckets (table-buckets table)))
    (let loop ((entry (vector-ref buckets (bucket-of hash buckets))) (steps (vector-length buckets)))
      (cond ((or (not entry) (eq? steps 0)) #f)
            ((and (eq? (entry-hash entry) hash)
                  (or (eq? (entry-key entry) key)
                      ((hash-table-equivalence-function table) (entry-key entry) key)))
             entry)
            (else (loop (entry-next entry) (- steps 1)))))))

(define (lookup who table key)
  (find-entry table key (hash-in who table key)))

(define (link! table entry)
  (let* ((buckets (table-buckets table))
         (index (bucket-of (entry-hash entry) buckets))
         (used (table-used table)))
    (set-entry-next! entry (vector-ref buckets index))
    (vector-set! buckets index entry)
    (vector-set! (table-order table) used entry)
    (set-table-used! table (+ used 1))))

;; Folds over the entries that were there at the start and have not been deleted since.
(define (fold-entries table combine seed)
  (fold-order (table-order table) (table-used table) combine seed))

(define (fold-order order used combine seed)
  (do ((index 0 (+ index 1))
       (seed seed (let ((entry (vector-ref order index)))
                    (if (and entry (entry-hash entry)) (combine entry seed) seed))))
      ((= index used) seed)))

;; Leaves the table between a quarter and two thirds full, so the next rebuild is far off.
(define (rebuild! table)
  (let* ((capacity (max least-capacity
                        (arithmetic-shift 1 (integer-length (quotient (* 3 (hash-table-size table)) 2)))))
         (buckets (make-vector capacity #f))
         (order (make-vector capacity #f))
         (old-order (table-order table))
         (old-used (table-used table)))
    (set-table-buckets! table buckets)
    (set-table-order! table order)
    (set-table-used! table 0)
    (fold-order old-order old-used (lambda (entry seed) (link! table entry)) #f)))

;; The key must not be in the table.
(define (add-entry! table key hash value)
  (when (>= (table-used table) (vector-length (table-order table)))
    (rebuild! table))
  (link! table (new-entry hash key value #f))
  (set-table-size! table (+ (hash-table-size table) 1)))

(define (store! table key hash value)
  (let ((entry (find-entry table key hash)))
    (if entry
        (set-entry-value! entry value)
        (add-entry! table key hash value))))

(define (delete-entry! table entry)
  (when (entry-hash entry)
    (let* ((buckets (table-buckets table))
           (index (bucket-of (entry-hash entry) buckets)))
      (if (eq? (vector-ref buckets index) entry)
          (vector-set! buckets index (entry-next entry))
          (let unlink ((previous (vector-ref buckets index)) (steps (vector-length buckets)))
            (cond ((or (not previous) (eq? steps 0)))
                  ((eq? (entry-next previous) entry) (set-entry-next! previous (entry-next entry)))
                  (else (unlink (entry-next previous) (- steps 1))))))
      (set-entry-hash! entry #f)
      (set-entry-key! entry #f)
      (set-entry-value! entry #f)
      (set-entry-next! entry #f)
      (set-table-size! table (- (hash-table-size table) 1))
      (when (< (* 8 (+ (hash-table-size table) 1)) (vector-length buckets))
        (rebuild! table)))))

;; The entry added last, in a table that is not empty. Deleted ones after it give their places up.
(define (latest-entry! table)
  (let ((entry (vector-ref (table-order table) (- (table-used table) 1))))
    (cond ((entry-hash entry) entry)
          (else (set-table-used! table (- (table-used table) 1))
                (latest-entry! table)))))
