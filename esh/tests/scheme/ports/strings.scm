;; Reading from and writing to strings.
(include "../report.inc")

(define in (open-input-string "λx\nsecond\r\nthird\rlast"))
(show (peek-char in) (read-char in) (char-ready? in) (read-line in))
;> #\λ #\λ #t "x"
(show (read-line in) (read-line in) (read-string 0 in) (read-string 2 in) (read-string (expt 10 15) in))
;> "second" "third" "" "la" "st"
(show (read-char in) (peek-char in) (read-line in) (read-string 1 in) (eof-object? (read in)))
;> #<eof> #<eof> #<eof> #<eof> #t
(define out (open-output-string))
(write-char #\λ out)
(write-string "añbc" out 1 3)
(newline out)
(write "x" out)
(show (get-output-string out))
;> "λñb\n\"x\""
(fails (get-output-string in))
;> get-output-string: expected a port from open-output-string, got #<input-port string>
