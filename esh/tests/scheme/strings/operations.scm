;; Making strings and taking them apart. Indexes count characters.
(include "../report.inc")

(show (make-string 2 #\λ) (string) (string #\a #\€) (string-length "añ€😀") (string-ref "añ€😀" 3))
;> "λλ" "" "a€" 4 #\😀
(show (substring "añ€😀" 1 3) (substring "abc" 3 3) (string-copy "abc" 1) (string-append "a" "" "λ"))
;> "ñ€" "" "bc" "aλ"
(show (string->list "añb" 1) (list->string '(#\λ #\x)) (string->vector "abc" 1 2) (vector->string #(#\a #\λ) 1))
;> (#\ñ #\b) "λx" #(#\b) "λ"
(show (string-length (string #\a #\null #\b)))
;> 3
(fails (string-ref "añb" 3))
;> string-ref: index 3 is out of range for length 3
(fails (substring "abc" 2 1))
;> substring: start 2 is after end 1
(fails (substring "abc" 0 4))
;> substring: index 4 is out of range for length 3
(fails (string-append "a" 'b))
;> string-append: expected a string as argument 2, got b
(fails (list->string '(1)))
;> list->string: expected a character, got 1
(fails (make-string (expt 10 15)))
;> make-string: out of memory for an object of that size
