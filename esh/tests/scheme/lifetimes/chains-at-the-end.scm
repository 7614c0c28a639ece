;; At the end, what is unreachable goes even if C points to it, and a destructor still finds what it names in C's data.
;stress 1000000
(define (drop-file) (c-own (tmpfile) (lambda (file) (display "file") (newline) (fclose file))) #f)
(drop-file)

(c-inline "struct config { char *name; };")
(define config (c-new "struct config"))
(define job (c-own (malloc 8) (lambda (pointer) (display (c-string (.name config))) (newline) (free pointer))))
(define name (c-own (strdup "name") (lambda (pointer) (memset pointer 0 1) (free pointer))))
(set! (.name config) name)

;; Each destructor of a long chain can come to the link before.
(define count 0)
(define (link before) (c-own (malloc 8) (lambda (pointer) (when before (memset before 0 8)) (set! count (+ count 1)) (free pointer))))
(define chain (do ((i 0 (+ i 1)) (last #f (link last))) ((= i 100) last)))
(atexit (lambda () (display count) (newline)))
;> file
;> name
;> 100
