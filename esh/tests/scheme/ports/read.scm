;; read takes one datum and no more.
(include "../report.inc")

(define in (open-input-string "(a . #(1 \"λ\")) ; note\n#!fold-case B C|rest"))
(show (read in) (read in) (read in) (read-line in))
;> (a . #(1 "λ")) b c "|rest"
(define (read-text text) (read (open-input-string text)))
(fails (read-text "\n(1 2"))
;> read: string:2: unexpected end of input: unfinished list
(show (guard (problem (#t (read-error? problem))) (read-text ")")))
;> #t
