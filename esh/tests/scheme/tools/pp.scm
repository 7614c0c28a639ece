(define (outer)
  (define (inner x)
    ;; As written.
    (* x x))
  inner)
(pp (outer))
(pp call-with-values)
(pp (list car strlen))
(pp `(table ,(make-list 30 "a b") ((#\( . |x y|) ,(make-vector 30 'word))))
;> (define (inner x)
;>   ;; As written.
;>   (* x x))
;> (define (call-with-values producer consumer)
;>   (%apply-values consumer (producer)))
;> (#<primitive car> #<c-function strlen>)
;> (table
;>   ("a b" "a b" "a b" "a b" "a b" "a b" "a b" "a b" "a b" "a b" "a b" "a b" "a b" "a b" "a b" "a b"
;>    "a b" "a b" "a b" "a b" "a b" "a b" "a b" "a b" "a b" "a b" "a b" "a b" "a b" "a b")
;>   ((#\( . |x y|)
;>    #(word word word word word word word word word word word word word word word word word word word
;>      word word word word word word word word word word word)))
(let ()
  (define (verse) "one
  two")
  (pp verse))
;> (define (verse) "one
;>   two")

;; A procedure from `eval` has no source, even if a built-in one has its name.
(pp (eval '(let ((map (lambda (x) x))) map) (interaction-environment)))
;> #<procedure map>
