;;; SRFI 69: basic hash tables. They are those of SRFI 125, whose procedures accept all that these do.

(define-library (srfi 69)
  (import (scheme base) (except (srfi 125) hash-table-merge!))
  (export
   make-hash-table hash-table? alist->hash-table hash-table-equivalence-function hash-table-hash-function
   hash-table-ref hash-table-ref/default hash-table-set! hash-table-delete! hash-table-exists?
   hash-table-update! hash-table-update!/default hash-table-size hash-table-keys hash-table-values
   hash-table-walk hash-table-fold hash-table->alist hash-table-copy hash-table-merge!
   hash string-hash string-ci-hash hash-by-identity)
  (begin
    ;; This adds all of the source's entries, whereas in SRFI 125 the target keeps its own.
    (define (hash-table-merge! target source)
      (hash-table-walk source (lambda (key value) (hash-table-set! target key value)))
      target)))
