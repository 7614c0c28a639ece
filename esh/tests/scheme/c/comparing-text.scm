;; A pointer is never equal to a string, so asking is an error that names the cure.
(define text (strerror ENOENT))
(define (cure thunk)
  (guard (problem (#t (error-object-message problem))) (thunk)))
(for-each (lambda (thunk) (write (cure thunk)) (newline))
          (list (lambda () (equal? text "x"))
                (lambda () (equal? "x" text))
                (lambda () (member text '("x")))
                (lambda () (assoc "x" (list (list text))))
                (lambda () (equal? (list (c-array "unsigned char" 2)) '("x")))
                (lambda () (list (equal? text text) (equal? text #f) (equal? text 'x) (equal? "x" (c-new "int"))))))
;> "equal?: a C pointer never equals a string; copy its text with c-string to compare"
;> "equal?: a C pointer never equals a string; copy its text with c-string to compare"
;> "member: a C pointer never equals a string; copy its text with c-string to compare"
;> "assoc: a C pointer never equals a string; copy its text with c-string to compare"
;> "equal?: a C pointer never equals a string; copy its text with c-string to compare"
;> (#t #f #f #f)
