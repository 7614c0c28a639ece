;; Symbols and keywords.
(include "../report.inc")

(show (symbol->string 'Abc) (eq? (string->symbol "abc") 'abc) (symbol? "a") (symbol? #:a) (keyword? #:a) (keyword? 'a))
;> "Abc" #t #f #f #t #f
(define name (symbol->string 'fixed))
(string-set! name 0 #\m)
(show name 'fixed)
;> "mixed" fixed
(fails (symbol->string "a"))
;> symbol->string: expected a symbol as argument 1, got "a"
