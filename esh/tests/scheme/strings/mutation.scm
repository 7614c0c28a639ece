;; A string can be changed in place, whatever the width of its characters.
(include "../report.inc")

(define text (string-copy "abcde"))
(string-set! text 0 #\λ)
(set! (string-ref text 4) #\😀)
(show text (string-length text) (equal? text "λbcd😀"))
;> "λbcd😀" 5 #t
(string-copy! text 1 text 0 3)
(show text)
;> "λλbc😀"
(string-copy! text 0 text 2)
(show text)
;> "bc😀c😀"
(string-fill! text #\x 2)
(show text (string->symbol text))
;> "bcxxx" bcxxx
(fails (string-set! text 5 #\a))
;> string-set!: index 5 is out of range for length 5
(fails (string-copy! text 3 "abc"))
;> string-copy!: 3 elements do not fit at index 3 of length 5
