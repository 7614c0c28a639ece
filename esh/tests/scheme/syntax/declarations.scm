(define (late) (abs -1))

(declare (usual-integrations length)
         (integrate square limit parity shared (head car) (sq square) (reverse length)))

(define (early) (list (vector-length '(1 2)) (string-length "four")))
(define-syntax define-quietly (syntax-rules () ((_ name value) (define name value))))
(define-quietly vector-length length)
(define (reverse items) 'own)

(define limit 3)
(define factor 10)
(define (square x) (* x x factor))
(define (parity n) (if (< n 2) n (parity (- n 2))))
(define (use factor) (declare (integrate factor)) (list (square factor) (sq limit) (parity 7) (head '(a))))

(write (list (early) (use 2) (reverse '(1)) (map square '(1))))
(newline)
;> ((2 4) (40 90 1 a) own (10))

(define (shared) '(1))
(set! string-upcase string-downcase)
(write (list (eq? (shared) (shared)) (string-upcase "A")))
(newline)
;> (#t "a")

;; What is integrated no longer follows its name.
(define (size) (length '(1)))
(for-each (lambda (name) (eval `(define (,name . operands) 'new))) '(abs string-length square length))
(write (list (late) (cadr (early)) (car (use 2)) (size)))
(newline)
;> (new 4 40 new)

(for-each (lambda (form)
            (guard (error (#t (display (error-object-message error)) (newline)))
              (eval form)))
          '((begin (declare (integrate a)) (define a 1) (set! a 2))
            (begin (declare (integrate car)) (set! car 2))
            (declare (integrate nothing))
            (declare (block a))))
;> `a` is declared to be integrated, so it cannot be assigned
;> `car` is declared to be integrated, so it cannot be assigned
;> `nothing` cannot be integrated: it is no variable of this file or of esh
;> `block` belongs at the head of a script, after nothing but imports
