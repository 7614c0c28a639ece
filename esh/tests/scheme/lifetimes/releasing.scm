(include "../report.inc")
(define log '())
(define (noting name) (lambda (p) (set! log (cons name log)) (free p)))
(define (logged) (let ((names (reverse log))) (set! log '()) names))

(show (c-own #f free))
;> #f

(define numbers (c-own (c-cast "int *" (calloc 4 4)) (noting 'numbers)))
(define third (c-address numbers 2))
(set! numbers #f)
(collect-garbage)
(set! (c-ref third) 7)
(show (c-ref third) (logged))
;> 7 ()
(c-release third)
(c-release third)
(show (logged) (guard (problem (#t 'refused)) (c-ref third)) (guard (problem (#t 'refused)) (memset third 0 1)))
;> (numbers) refused refused

;; Calling the destructor by hand releases the pointer, after its children.
(define file (c-own (tmpfile) fclose))
(define buffer (c-own (malloc 8) (noting 'buffer) file))
(show (fclose file) (logged) (guard (problem (#t 'refused)) (fclose file)))
;> 0 (buffer) refused

(define (abandon-family)
  (let* ((parent (c-own (malloc 8) (noting 'parent)))
         (child (c-own (malloc 8) (noting 'child) parent)))
    (c-own (malloc 8) (noting 'grandchild) child)))
(do ((i 0 (+ i 1))) ((= i 50)) (abandon-family))
(collect-garbage)
(show (let check ((names (logged)) (grandchildren 0) (children 0) (parents 0))
        (cond ((not (>= grandchildren children parents)) 'out-of-order)
              ((null? names) (> parents 45))
              (else (let ((count (lambda (name n) (if (eq? (car names) name) (+ n 1) n))))
                      (check (cdr names) (count 'grandchild grandchildren) (count 'child children) (count 'parent parents)))))))
;> #t

;; Descriptors run out long before memory does.
(show (do ((i 0 (+ i 1))) ((= i 5000) 'enough) (c-check (c-own (fopen "/dev/null" "r") fclose))))
;> enough
