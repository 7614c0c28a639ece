;;; SQLite with a function written in Scheme: finds the anagrams among the words of its input.

(import (esh sqlite) (srfi 132))

(define db (sqlite-open ":memory:"))
(sqlite-execute db "create table words (word text primary key)")

(sqlite-transaction db
  (lambda ()
    (do ((line (read-line) (read-line))) ((eof-object? line))
      (for-each (lambda (found) (sqlite-execute db "insert or ignore into words values (?)" (car found)))
                (regexp-match-all "[a-z]+" (string-downcase line))))))

(sqlite-define-function db "letters" (lambda (word) (list->string (list-sort char<? (string->list word)))))

(sqlite-for-each (lambda (words) (display words) (newline))
                 db "select group_concat(word, ' ') from (select word from words order by word)
                     group by letters(word) having count(*) >= :least order by 1"
                 #:least 2)
