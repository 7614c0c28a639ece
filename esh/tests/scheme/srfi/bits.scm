;; SRFI 151 needs no import.
(include "../report.inc")

(define big (expt 2 100))
(show (bitwise-eqv) (bitwise-eqv 37 12) (bitwise-nand 12 10) (bitwise-orc1 12 10) (bitwise-if 12 10 5))
;> -1 -42 -9 -5 9
(show (bit-set? 100 big) (bit-set? 99 (- big)) (bit-set? 100 (- big)) (bit-set? 500 (- -1 big))
      (bit-set? 100 (- -1 big)) (bit-set? 70 -1))
;> #t #f #t #t #f #t
(show (copy-bit 2 0 #t) (copy-bit 0 -1 #f) (bit-swap 0 2 1) (first-set-bit 0) (first-set-bit -4)
      (first-set-bit big))
;> 4 -2 4 -1 2 100
(show (bit-field -6 1 4) (bit-field-set 0 1 3) (bit-field-replace 255 2 1 3) (bit-field-rotate 6 -1 1 4)
      (bit-field-reverse 1 0 8))
;> 5 6 253 10 128
(show (bits->list 6) (bits->vector -2 3) (bits #f #t) (= (list->bits (bits->list (+ big 5))) (+ big 5))
      (bitwise-fold cons '() 6))
;> (#f #t #t) #(#f #t #t) 2 #t (#t #t #f)
(let ((next (make-bitwise-generator -3)))
  (show (list (next) (next) (next) (next))))
;> (#t #f #t #t)
(fails (bit-field 1 3 2))
;> bit-field: expected an end that is not before the start as argument 3, got 2
(fails (list->bits '(1)))
;> list->bits: expected a list of booleans as argument 1, got (1)
