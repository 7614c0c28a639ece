;; Characters in any script.
(include "../report.inc")

(show (char->integer #\A) (integer->char 955) (char? "a"))
;> 65 #\λ #f
(show (char<? #\a #\b #\c) (char>=? #\b #\b #\c) (char=? #\a #\A) (char-ci=? #\a #\A) (char-ci=? #\ς #\Σ #\σ))
;> #t #f #f #t #t
(show (char-upcase #\ä) (char-downcase #\Λ) (char-upcase #\ß) (char-foldcase #\ς) (char-foldcase #\ẞ))
;> #\Ä #\λ #\ß #\σ #\ß
(show (char-alphabetic? #\λ) (char-whitespace? #\xA0) (char-upper-case? #\Λ) (char-lower-case? #\1))
;> #t #t #t #f
(show (map char-numeric? '(#\7 #\x664 #\½ #\a)) (map digit-value '(#\0 #\9 #\x664 #\x1D7D9 #\½ #\a)))
;> (#t #t #f #f) (0 9 4 1 #f #f)
(show (map (lambda (code) (char->integer (integer->char code))) '(0 #xD7FF #xE000 #x10FFFF)))
;> (0 55295 57344 1114111)
(fails (integer->char #xD800))
;> integer->char: expected a Unicode scalar value, got 55296
(fails (integer->char #x110000))
;> integer->char: expected a Unicode scalar value, got 1114112
(fails (char<? #\b #\a 1))
;> char<?: expected a character as argument 3, got 1
