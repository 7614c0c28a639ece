;;; Reading and changing tables. Any procedure that these call may itself change the table.

(define (hash-table-contains? table key)
  (and (lookup 'hash-table-contains? table key) #t))

(define hash-table-exists? hash-table-contains?)

(define (hash-table-empty? table)
  (check-table 'hash-table-empty? 0 table)
  (= (hash-table-size table) 0))

(define (hash-table-mutable? table)
  (check-table 'hash-table-mutable? 0 table)
  #t)

;;; Single entries.

(define (value-of who entry key failure success)
  (cond ((and entry success) (success (entry-value entry)))
        (entry (entry-value entry))
        (failure (failure))
        (else (error (string-append (symbol->string who) ": the table has no key") key))))

(define/optional (hash-table-ref table key (failure #f) (success #f))
  (value-of 'hash-table-ref (lookup 'hash-table-ref table key) key failure success))

(define (hash-table-ref/default table key default)
  (let ((entry (lookup 'hash-table-ref/default table key)))
    (if entry (entry-value entry) default)))

(define hash-table-set!
  (case-lambda
    ((table key value) (store! table key (hash-in 'hash-table-set! table key) value))
    ((table . keys-and-values) (store-all! 'hash-table-set! table keys-and-values))))

(define (store-all! who table keys-and-values)
  (check-table who 0 table)
  (when (odd? (length keys-and-values))
    (error (string-append (symbol->string who) ": there is no value for the key")
           (car (reverse keys-and-values))))
  (do ((rest keys-and-values (cddr rest)))
      ((null? rest))
    (hash-table-set! table (car rest) (cadr rest))))

;; Adds an entry unless the key has one.
(define (adjoin! table key value)
  (let ((hash ((table-hash table) key)))
    (unless (find-entry table key hash)
      (add-entry! table key hash value))))

(define (hash-table-delete! table . keys)
  (check-table 'hash-table-delete! 0 table)
  (let loop ((keys keys) (count 0))
    (cond ((null? keys) count)
          ((lookup 'hash-table-delete! table (car keys))
           => (lambda (entry)
                (delete-entry! table entry)
                (loop (cdr keys) (+ count 1))))
          (else (loop (cdr keys) count)))))

(define (hash-table-intern! table key failure)
  (let* ((hash (hash-in 'hash-table-intern! table key))
         (entry (find-entry table key hash)))
    (if entry
        (entry-value entry)
        (let ((value (failure)))
          (store! table key hash value)
          value))))

;; Stores into `entry`, which was found for the key a while ago, if it is still in the table.
(define (store-again! table key hash entry value)
  (if (and entry (entry-hash entry))
      (set-entry-value! entry value)
      (store! table key hash value)))

(define/optional (hash-table-update! table key update (failure #f) (success #f))
  (let* ((hash (hash-in 'hash-table-update! table key))
         (entry (find-entry table key hash)))
    (store-again! table key hash entry (update (value-of 'hash-table-update! entry key failure success)))))

(define (hash-table-update!/default table key update default)
  (let* ((hash (hash-in 'hash-table-update!/default table key))
         (entry (find-entry table key hash)))
    (store-again! table key hash entry (update (if entry (entry-value entry) default)))))

(define (hash-table-pop! table)
  (unless (and (hash-table? table) (> (hash-table-size table) 0))
    (%wrong-argument 'hash-table-pop! 0 "a hash table that is not empty" table))
  (let* ((entry (latest-entry! table)) (key (entry-key entry)) (value (entry-value entry)))
    (delete-entry! table entry)
    (values key value)))

;;; Whole tables. Each walks the table that is the argument of `who` at `position`.

(define (fold-table who position table combine seed)
  (check-table who position table)
  (fold-entries table (lambda (entry seed) (combine (entry-key entry) (entry-value entry) seed)) seed))

(define (for-each-entry who position table procedure)
  (check-table who position table)
  (fold-entries table (lambda (entry seed) (procedure entry) seed) (if #f #f)))

(define (map-table who position table procedure)
  (reverse (fold-table who position table
                       (lambda (key value results) (cons (procedure key value) results))
                       '())))

(define (hash-table-fold first second third)
  (if (hash-table? first)
      (fold-table 'hash-table-fold 0 first second third)
      (fold-table 'hash-table-fold 2 third first second)))

(define (hash-table-for-each first second)
  (let-values (((position table procedure)
                (if (procedure? first) (values 1 second first) (values 0 first second))))
    (for-each-entry 'hash-table-for-each position table
                    (lambda (entry) (procedure (entry-key entry) (entry-value entry))))))

(define hash-table-walk hash-table-for-each)

(define (hash-table-keys table) (map-table 'hash-table-keys 0 table (lambda (key value) key)))
(define (hash-table-values table) (map-table 'hash-table-values 0 table (lambda (key value) value)))
(define (hash-table-entries table) (values (hash-table-keys table) (hash-table-values table)))
(define (hash-table->alist table) (map-table 'hash-table->alist 0 table cons))
(define (hash-table-map->list procedure table) (map-table 'hash-table-map->list 1 table procedure))

(define (hash-table-count accept? table)
  (fold-table 'hash-table-count 1 table
              (lambda (key value count) (if (accept? key value) (+ count 1) count))
              0))

(define (hash-table-find procedure table failure)
  (or (call/cc (lambda (return)
                 (fold-table 'hash-table-find 1 table
                             (lambda (key value seed) (cond ((procedure key value) => return) (else #f)))
                             #f)))
      (failure)))

(define (hash-table=? value-comparator left right)
  (define (differs? key value)
    (let ((entry (lookup 'hash-table=? right key)))
      (not (and entry (=? value-comparator value (entry-value entry))))))
  (check-table 'hash-table=? 1 left)
  (check-table 'hash-table=? 2 right)
  (and (= (hash-table-size left) (hash-table-size right))
       (not (hash-table-find differs? left (lambda () #f)))))

(define hash-table-map
  (case-lambda
    ((procedure table)
     (check-table 'hash-table-map 1 table)
     (map-into! (hash-table-empty-copy table) procedure 1 table))
    ((procedure comparator table)
     (map-into! (table-from 'hash-table-map 1 (list comparator)) procedure 2 table))))

(define (map-into! result procedure position table)
  (for-each-entry 'hash-table-map position table
                  (lambda (entry) (hash-table-set! result (entry-key entry) (procedure (entry-value entry)))))
  result)

(define (hash-table-map! procedure table)
  (for-each-entry 'hash-table-map! 1 table
                  (lambda (entry)
                    (set-entry-value! entry (procedure (entry-key entry) (entry-value entry))))))

(define (hash-table-prune! reject? table)
  (for-each-entry 'hash-table-prune! 1 table
                  (lambda (entry)
                    (when (reject? (entry-key entry) (entry-value entry))
                      (delete-entry! table entry)))))

(define (hash-table-clear! table)
  (for-each-entry 'hash-table-clear! 0 table (lambda (entry) (delete-entry! table entry))))

;;; Tables as sets.

;; Calls `procedure` with each key and value of `source`, and gives `target`.
(define (merge-with! who target source procedure)
  (check-table who 0 target)
  (fold-table who 1 source (lambda (key value target) (procedure key value) target) target))

(define (hash-table-union! target source)
  (merge-with! 'hash-table-union! target source (lambda (key value) (adjoin! target key value))))

(define hash-table-merge! hash-table-union!)

(define (hash-table-xor! target source)
  (merge-with! 'hash-table-xor! target source
               (lambda (key value)
                 (when (= (hash-table-delete! target key) 0)
                   (hash-table-set! target key value)))))

(define (keep-keys! who target other present?)
  (check-table who 0 target)
  (check-table who 1 other)
  (hash-table-prune! (lambda (key value) (not (eq? (hash-table-contains? other key) present?))) target)
  target)

(define (hash-table-intersection! target other) (keep-keys! 'hash-table-intersection! target other #t))
(define (hash-table-difference! target other) (keep-keys! 'hash-table-difference! target other #f))
