;; Comparison by code point, and Unicode's full case mappings.
(include "../report.inc")

(show (string<? "" "a" "ab" "b") (string<? "z" "é" "😀") (string=? "a" "a" "b") (string>=? "b" "b" "a"))
;> #t #t #f #t
(show (string-upcase "Straße") (string-downcase "ΟΔΟΣ") (string-foldcase "Straße ΟΔΟΣ"))
;> "STRASSE" "οδος" "strasse οδοσ"
(show (string-ci=? "Straße" "STRASSE") (string-ci<? "abc" "ABD" "abé") (string-ci>? "a" "A") (string-ci<=? "a" "A"))
;> #t #t #f #t
