;; string-map and string-for-each.
(include "../report.inc")

(show (string-map char-upcase "añb") (string-map (lambda (a b) (if (char<? a b) a b)) "adc" "bb"))
;> "AÑB" "ab"
(define seen '())
(string-for-each (lambda (a b) (set! seen (cons (string a b) seen))) "aλc" "xy")
(show seen)
;> ("λy" "ax")
(fails (string-map char->integer "a"))
;> string-map: expected the procedure to give a character, got 97
(fails (string-for-each list "a" '(1)))
;> string-for-each: expected a string as argument 3, got (1)
