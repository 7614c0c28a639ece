;; Macros that are procedures are hygienic, and can break hygiene on purpose.
(include "../report.inc")

(define-syntax swap!
  (lambda (form)
    (syntax-case form ()
      ((_ a b) (and (identifier? #'a) (identifier? #'b)) #'(let ((other a)) (set! a b) (set! b other)))
      (_ (syntax-violation #f "needs two variables" form)))))
(show (let ((other 1) (let 2)) (swap! other let) (list other let)))
;> (2 1)
(fails (eval '(swap! 1 x)))
;> swap!: needs two variables: (swap! 1 x)

(define-syntax (loop form)
  (syntax-case form ()
    ((keyword body ...)
     (with-syntax ((break (datum->syntax #'keyword 'break)))
       #'(call/cc (lambda (break) (let again () body ... (again))))))))
(show (let ((again 0)) (loop (set! again (+ again 1)) (if (= again 3) (break again)))))
;> 3

;; Helpers are ordinary procedures, and what a template repeats is an ordinary list.
(define (joined context . parts)
  (datum->syntax context (string->symbol (apply string-append (map (lambda (part) (symbol->string (syntax->datum part))) parts)))))
(define-syntax (define-structure form)
  (syntax-case form ()
    ((_ name field ...)
     #`(begin (define (#,(joined #'name 'make- #'name) field ...) (vector field ...))
              #,@(let next ((fields #'(field ...)) (index 0))
                   (if (null? fields)
                       '()
                       (cons #`(define (#,(joined #'name #'name '- (car fields)) object) (vector-ref object #,index))
                             (next (cdr fields) (+ index 1)))))))))
(define-structure point x y)
(show (point-y (make-point 1 2)) (let () (define-structure inner z) (inner-z (make-inner 5))))
;> 2 5

(define-syntax (parallel-set! form)
  (syntax-case form ()
    ((_ (name value) ...)
     (with-syntax (((held ...) (generate-temporaries #'(name ...))))
       #'(let ((held value) ...) (set! name held) ...)))))
(show (let ((a 1) (b 2)) (parallel-set! (a b) (b a)) (list a b)))
;> (2 1)

;; Identifiers are compared by binding.
(define-syntax (compare form)
  (syntax-case form (else)
    ((_ else) #''literal)
    ((_ name) #`'(#,(free-identifier=? #'name #'car) #,(bound-identifier=? #'name #'car)))))
(show (compare else) (let ((else 1)) (compare else)) (compare car) (let ((car 1)) (compare car)))
;> literal (#f #f) (#t #f) (#f #f)

;; A local macro sees the variables around it in its templates, and may define another.
(show (let ((x 'outer))
        (let-syntax ((define-getter (lambda (form) (syntax-case form () ((_ name) #'(define-syntax name (lambda (form) #'x)))))))
          (let ((x 'inner))
            (define-getter get)
            (get)))))
;> outer
(fails (eval '(let ((n 1)) (let-syntax ((m (lambda (form) n))) (m)))))
;> a transformer cannot use `n`, which is local and has no value until the code runs

(define cell (list 1))
(define-syntax head (identifier-syntax (head (car cell)) ((set! head value) (set-car! cell value))))
(define-syntax sum (identifier-syntax +))
(set! head 5)
(show head (sum head 1) (map sum '(1 2)))
;> 5 6 (1 2)

(show (syntax->datum #`(a #(#,(+ 1 2)) #,@(list 4 5) #`(#,b #,#,(+ 3 3)) . #,'end)) (eval #'(+ 1 2)) #'a)
;> (a #(3) 4 5 (quasisyntax ((unsyntax b) (unsyntax 6))) . end) 3 #<syntax a>
(show (syntax-case '((1 2) (3)) () (((a b ...) ...) #'((b ... a) ...))))
;> ((2 1) (3))

;; A transformer may evaluate, collect garbage, fail or escape.
(define-syntax (at-expansion form) (syntax-case form () ((_ e) (begin (collect-garbage) #`'#,(eval (syntax->datum #'e))))))
(show (at-expansion (at-expansion (map square '(1 2)))) (guard (e (#t e)) (eval '(at-expansion (raise 'oops)))))
;> (1 4) oops
(fails (eval '(loop . 1)))
;> no pattern matches (loop . 1)
(fails (eval '(define-syntax five 5)))
;> a macro needs `syntax-rules` or a procedure
(fails (eval '(lambda (x) (syntax-case x () (a a)))))
;> `a` is a pattern variable, so it belongs in a template: #'a
