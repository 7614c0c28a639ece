;; A macro sees what the code above has changed, by whatever name and argument.
(define table (list 1 1))
(define alias table)
(define (put value pair) (set-car! pair value))
(define-syntax (total form) (apply + table))

(set-car! alias 2)
(display (total))
(newline)
;> 3
(put 5 (cdr table))
(display (total))
(newline)
;> 7
