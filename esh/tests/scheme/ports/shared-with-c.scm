;; Scheme's ports and C's streams keep program order.
(include "../report.inc")

(display "one ")
(printf "two ")
(write-u8 51)
(puts "")
;> one two 3
(define out (open-output-file "shared-with-c.tmp"))
(write-string "λabc\n" out)
(fflush #f)
(freopen "shared-with-c.tmp" "r" stdin)
(delete-file "shared-with-c.tmp")
(show (read-char) (peek-char) (getchar) (char-ready?) (read-line))
;> #\λ #\a 97 #t "bc"
