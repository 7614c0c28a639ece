(import (esh sqlite))
(include "../report.inc")

(define db (sqlite-open "a file.db"))
(show (sqlite-execute db "create table t (k unique, v); insert into t values (0, null); -- done"))
;> 1
(define insert (sqlite-prepare db "insert into t values (?, ?)"))
(for-each (lambda (key value) (sqlite-execute db insert key value))
          '(1 2 3 4 5 6) (list "'); drop table t; --" "é\x0;!" "" #u8() 2.5 (- (expt 2 63))))
(show (map cadr (sqlite-rows db "select * from t where k <> 2")) (string->list (sqlite-value db "select v from t where k = 2")))
;> (null "'); drop table t; --" "" #u8() 2.5 -9223372036854775808) (#\é #\null #\!)
(show (sqlite-row db "select :a, @b, :a" #:b #t #:a 1) (sqlite-value db "select 1 where 0")
      (sqlite-columns (sqlite-prepare db "select k, v as w from t")) (c-string (sqlite3_db_name db 0)))
;> (1 1 1) #f ("k" "w") "main"

(guard (problem (#t (show (.kind problem) (= (condition-ref problem #:code) SQLITE_CONSTRAINT))))
  (sqlite-execute db insert 1 1))
;> sqlite #t
(fails (sqlite-execute db insert 9))
;> sqlite: expected 2 parameters, got: (9)
(fails (sqlite-rows db "select 1; select 2"))
;> sqlite: expected exactly one statement, got: "select 1; select 2"
(fails (sqlite-rows db "select nothing_here"))
;> sqlite: no such column: nothing_here: "select nothing_here"
(fails (sqlite-open "nowhere/x.db"))
;> sqlite: unable to open database file: "nowhere/x.db"

(define (count) (sqlite-value db "select count(*) from t"))
(sqlite-transaction db (lambda ()
                         (sqlite-execute db insert 10 0)
                         (fails (guard (problem (#f 'declined))
                                  (sqlite-transaction db (lambda ()
                                                           (sqlite-execute db insert 11 0)
                                                           (error "inner")))))))
;> inner
(show (count))
;> 8

(sqlite-define-function db "shout" string-upcase)
(sqlite-define-aggregate db "product" 1 *)
(collect-garbage)
(show (sqlite-rows db "select shout('é'), product(k) from t where k between 1 and 5 group by k % 2")
      (sqlite-value db "select product(k) from t where 0"))
;> (("É" 8) ("É" 15)) 1

;; An error in a function is the caller's to handle, and the statement changes nothing.
(sqlite-define-function db "picky" (lambda (k) (if (< k 3) (+ k 100) (error "too big:" k))))
(fails (sqlite-execute db "insert into t select picky(k), 0 from t"))
;> too big: 3
(show (count))
;> 8

(sqlite-close db)
(fails (count))
;> sqlite3_prepare_v2: argument 1 (db): this sqlite3 * has been released
