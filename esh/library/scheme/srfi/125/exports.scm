;;; The names of SRFI 125.

(export
 ;; Constructors
 make-hash-table hash-table alist->hash-table hash-table-unfold hash-table-copy hash-table-empty-copy
 ;; Predicates and properties
 hash-table? hash-table-contains? hash-table-exists? hash-table-empty? hash-table=? hash-table-mutable?
 hash-table-size hash-table-equivalence-function hash-table-hash-function
 ;; Single entries
 hash-table-ref hash-table-ref/default hash-table-set! hash-table-delete! hash-table-intern!
 hash-table-update! hash-table-update!/default hash-table-pop!
 ;; Whole tables
 hash-table-clear! hash-table-keys hash-table-values hash-table-entries hash-table-find hash-table-count
 hash-table-map hash-table-for-each hash-table-walk hash-table-map! hash-table-map->list hash-table-fold
 hash-table-prune! hash-table->alist hash-table-union! hash-table-merge! hash-table-intersection!
 hash-table-difference! hash-table-xor!
 ;; Hash functions
 hash hash-by-identity string-hash string-ci-hash)
