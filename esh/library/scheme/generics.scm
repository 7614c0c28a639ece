;;; What a generic function does when its cache has no answer, and the defaults of the built-in ones.

;; The stamp is read first, so that a change to the methods meanwhile keeps the answer out of the cache.
(define (%dispatch generic arguments)
  (let*-values (((stamp default owner setter?) (%generic-parts generic))
                ((methods) (%applicable-methods generic arguments))
                ((built-in?) (and owner (not (is-a? owner <generic>))))
                ((class) (and (pair? arguments) (type-of (car arguments)))))
    (define (last-resort)
      (or (and built-in? (%protocol-default (generic-function-name generic)))
          (%ask-class generic class (or owner generic) setter?)
          default
          (and built-in? (%built-in-default owner))
          (%refusal generic (null? methods))))
    (define (chain methods)
      (if (null? methods)
          (last-resort)
          (let-values (((body maker?) (%method-parts (car methods))))
            (if maker? (body (chain (cdr methods)) class) body))))
    (let ((procedure (chain methods)))
      (%remember! generic stamp arguments procedure (pair? methods))
      (apply procedure arguments))))

(define (%refusal generic first?)
  (lambda arguments
    ((if first? no-applicable-method no-next-method) generic arguments)))

;; A slot that is not in the instance, or else what the class's metaobject has for the selector.
(define (%ask-class generic class selector setter?)
  (let ((found (and (%class-details class)
                    (or (%outside-slot class (%member-name selector))
                        (%ask-metaobject generic class selector)))))
    (if (and found setter?) (setter found) found)))

(define (%ask-metaobject generic class selector)
  (let ((metaobject (class-metaobject class)))
    (and metaobject
         (begin
           (%note-asking! generic)
           (let ((found (lookup-method metaobject class selector)))
             (when found (%check-procedures "lookup-method" found))
             found)))))

;; The name of the member that an accessor reaches, or #f for any other selector.
(define (%member-name selector)
  (and (not (is-a? selector <generic>))
       (let ((name (symbol->string (generic-function-name selector))))
         (and (char=? (string-ref name 0) #\.)
              (string->symbol (string-copy name 1))))))

;; Metaobjects have no say in these, or one that answers every call would have to know them all.
(define (%protocol-default name)
  (case name
    ((initialize) %initialize)
    ((compute-ancestors) (lambda (metaobject parents parameters) (%linearize parents)))
    ((lookup-method)
     (lambda (metaobject class selector) (and (procedure? metaobject) (metaobject class selector))))
    ((member-missing) (lambda (object name . arguments) (%no-member object name)))
    ((no-applicable-method) (lambda (generic arguments) (%no-method "applicable" generic arguments)))
    ((no-next-method) (lambda (generic arguments) (%no-method "next" generic arguments)))
    ((object-hash) (lambda (object) 0))
    (else #f)))

;; What comes after the methods of a primitive or an accessor.
(define (%built-in-default owner)
  (let ((name (%member-name owner)))
    (cond (name (lambda (object . arguments) (apply member-missing object name arguments)))
          ((eq? owner call-object) #f)
          (else (lambda arguments (%apply-built-in owner arguments))))))

;; PREVIOUS, if it is given, reads the variable that is being defined, which may have no value.
(define (%define-generic name . previous)
  (let ((old (and (pair? previous) (guard (problem (#t #f)) ((car previous))))))
    (make-generic name (and (procedure? old) (not (is-a? old <generic>)) old))))

;; A primitive has no place for a setter, so it is given one like any other procedure.
(define (%setter-generic getter)
  (let ((generic (%ensure-setter getter)))
    (unless (or (is-a? getter <generic>) (%member-name getter))
      (set! (setter getter) generic))
    generic))

;; A host's procedure has no next-method, so it may ask for that as its first argument.
(define (%add-host-method! generic types rest? procedure takes-next?)
  (define (make-procedure next class)
    (lambda arguments (apply procedure next arguments)))
  (%check-procedures "add-method!" procedure)
  (add-method! generic (%make-method types rest? (if takes-next? make-procedure procedure) takes-next?)))

;;; Printing and equality.

(define (%print-by-method generic object port takes-port?)
  (if takes-port?
      (generic object port)
      (parameterize ((current-output-port port))
        (generic object)))
  (if #f #f))

(define (%printed object write?)
  (let ((port (open-output-string)))
    ((if write? write display) object port)
    (get-output-string port)))

;; OPERANDS lists the two sides of each comparison.
(define (%equal-by-methods? operands)
  (let ((same? (%generic-of equal?)))
    (let compare ((operands operands))
      (or (null? operands)
          (and (same? (car operands) (cadr operands))
               (compare (cddr operands)))))))

(define (%hash-by-methods hash objects)
  (if (null? objects)
      hash
      (%hash-by-methods (%eqv-hash (+ (* 31 hash) (%eqv-hash (object-hash (car objects)))))
                        (cdr objects))))
