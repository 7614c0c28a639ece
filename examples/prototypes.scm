;;; Objects with no classes, as in Self or JavaScript, written as a metaobject.
;;;
;;; An object has slots of its own, and gets the others from the object that it was cloned from. The clones of
;;; one object share a class, whose metaobject is that object. So what they inherit is looked up once for all.

(define-class <prototype> ()
  (%slots #:init-value '())
  (%parent #:init-keyword #:parent #:init-value #f)
  (%class-of-clones #:init-value #f))

(define (clone parent)
  (unless (.%class-of-clones parent)
    (set! (.%class-of-clones parent) (make-class (list <prototype>) '() #:name '<clone> #:metaobject parent)))
  (make (.%class-of-clones parent) #:parent parent))

(define (own-slot object name)
  (assq name (.%slots object)))

(define (find-slot object name)
  (and object (or (own-slot object name) (find-slot (.%parent object) name))))

(define (store! object name value)
  (let ((slot (own-slot object name)))
    (cond (slot (set-cdr! slot value))
          (else (set! (.%slots object) (cons (cons name value) (.%slots object)))
                ;; The new slot hides whatever its clones have inherited so far.
                (when (.%class-of-clones object) (invalidate-methods!))))))

;; A slot that holds a procedure is a method. Only the likes of `.name` are messages.
(define-method (lookup-method (parent <prototype>) class selector)
  (let* ((name (generic-function-name selector))
         (inherited (find-slot parent name)))
    (and (char=? (string-ref (symbol->string name) 0) #\.)
         (getter-with-setter
          (lambda (self . arguments)
            (let ((content (cdr (or (own-slot self name) inherited (error "not understood:" name)))))
              (if (procedure? content) (apply content self arguments) content)))
          (lambda (self value) (store! self name value))))))

(define object (clone (make <prototype>)))

(define animal (clone object))
(set! (.sound animal) "...")
(set! (.speak animal) (lambda (self listener) (format #t "~a to ~a: ~a~%" (.name self) listener (.sound self))))

(define dog (clone animal))
(define rex (clone dog))
(set! (.name rex) "Rex")
(.speak rex "the postman")

;; A change to a prototype reaches the objects that were cloned before it.
(set! (.sound dog) "woof")
(.speak rex "the postman")

(define puppy (clone rex))
(set! (.name puppy) "Bit")
(set! (.sound puppy) "yip")
(.speak puppy "Rex")
(.speak rex "Bit")
