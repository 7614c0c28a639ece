;;; LevelDB, with a comparator written in Scheme that orders keys as numbers. Usage: esh leveldb.scm FOLDER

(c++-include "leveldb/db.h")
(c++-include "leveldb/comparator.h")
(c++-include "leveldb/write_batch.h")

(define (check status)
  (unless (.ok status) (error "LevelDB:" (.ToString status))))

(define (key->number slice) (string->number (.ToString slice)))

(define ByNumber
  (c++-subclass leveldb::Comparator
    ((Compare self a b) (- (key->number a) (key->number b)))
    ((Name self) "example.ByNumber")
    ((FindShortestSeparator self start limit) #f)
    ((FindShortSuccessor self key) #f)))

;; Only the database holds the comparator, which lives for as long as that does.
(define (open-database folder)
  (let*-values (((options) (c-new leveldb::Options #:create_if_missing #t #:comparator (c-new ByNumber)))
                ((status db) (leveldb::DB::Open options folder &out)))
    (check status)
    (c-own db c++-delete)))

(define db (open-database (cadr (command-line))))
(define batch (c-new leveldb::WriteBatch))
(for-each (lambda (key value) (.Put batch key value)) '("100" "9" "20") '("hundred" "nine" "twenty"))
(check (.Write db (c-new leveldb::WriteOptions) batch))
(collect-garbage)

;; This calls the comparator from LevelDB's own thread.
(.CompactRange db #f #f)

(define cursor (c-own (.NewIterator db (c-new leveldb::ReadOptions)) c++-delete))
(.SeekToFirst cursor)
(do () ((not (.Valid cursor)))
  (format #t "~a: ~a~%" (.ToString (.key cursor)) (.ToString (.value cursor)))
  (.Next cursor))

(define-values (status value) (.Get db (c-new leveldb::ReadOptions) "20" &out))
(check status)
(format #t "20 is ~s~%" value)

;; The cursor came from the database, so it is deleted first.
(c-release db)
