;; Numbers to text and back, in any radix.
(include "../report.inc")

(show (number->string 255) (number->string -255 16) (number->string 5/8 2) (number->string 1.5))
;> "255" "-ff" "101/1000" "1.5"
(show (number->string (expt 36 13) 36) (number->string 1.5 2) (number->string +inf.0 8))
;> "10000000000000" "#i11/10" "+inf.0"
(show (string->number "ff" 16) (string->number "#b101" 16) (string->number "1e2") (string->number "-6/4"))
;> 255 5 100.0 -3/2
(show (string->number "") (string->number "12" 2) (string->number "1/0") (string->number " 1"))
;> #f #f #f #f
(define (survives? number) (lambda (radix) (eqv? number (string->number (number->string number radix) radix))))
(show (map (survives? -0.1) '(2 10 16)) (map (survives? -0.0) '(2 10)) (map (survives? 5e-324) '(8 10)))
;> (#t #t #t) (#t #t) (#t #t)
(fails (number->string 1 1))
;> number->string: expected a radix from 2 to 36 as argument 2, got 1
(fails (string->number "1" 37))
;> string->number: expected a radix from 2 to 36 as argument 2, got 37
