(include "../report.inc")

(define serial 0)
(define-class <named> ()
  (name #:init-keyword #:name #:accessor name)
  (id #:init-form (begin (set! serial (+ serial 1)) serial) #:getter id))
(define-class <placed> ()
  (x #:init-keyword #:x #:init-value 0 #:getter x-of #:setter set-x!)
  note)
(define-class <city> (<named> <placed>)
  (x #:init-keyword #:x #:init-value 5))
(define city (make <city> #:name "Oslo"))
(show city (make <city> #:x 1 #:name "Rome") (map slot-definition-name (class-slots <city>)))
;> #<city x: 5 note: #<unbound> name: "Oslo" id: 1> #<city x: 1 note: #<unbound> name: "Rome" id: 2> (x note name id)

;; A slot has another position in each class.
(set! (name city) "Bergen")
(set-x! city 6)
(show (map name (list city (make <named> #:name "n"))) (x-of city) (.name city) (slot-ref city 'id))
;> ("Bergen" "n") 6 "Bergen" 1
(show (slot-bound? city 'note) (slot-exists? city 'note) (slot-exists? city 'size))
;> #f #t #f
(define bare (make <placed>))
(fails (slot-ref bare 'note))
;> slot-ref: the slot note is unbound in #<placed x: 0 note: #<unbound>>
(fails (.note bare))
;> .note: the slot is unbound in #<placed x: 0 note: #<unbound>>
(fails (name (make <named>)))
;> the slot name is unbound in #<named name: #<unbound> id: 4>
(fails (slot-set! bare 'size 1))
;> .size: there is no field size in this placed: #<placed x: 0 note: #<unbound>>
(set! (slot-ref bare 'note) 'a)
(set! (.x bare) 2)
(show bare)
;> #<placed x: 2 note: a>

;; A diamond runs each method once.
(define-class <base> ())
(define-class <left> (<base>))
(define-class <right> (<base>))
(define-class <both> (<left> <right>))
(define-method (path (x <base>)) '(base))
(define-method (path (x <left>)) (cons 'left (next-method)))
(define-method (path (x <right>)) (cons 'right (next-method)))
(show (path (make <both>)) (map class-name (class-precedence-list <both>)) (class-direct-supers <both>))
;> (left right base) (<both> <left> <right> <base> <object> <top>) (#<type left> #<type right>)
(fails (make-class (list <base> <left>) '()))
;> make-class: no order of ancestors agrees with these parents and with their own: (#<type base> #<type left>)
(fails (make-class (list <string>) '()))
;> make-class: expected a class that can be inherited from, got #<type string>
(fails (make-class '() '(a a)))
;> make-class: there are two slots called a
(fails (make <integer>))
;> make: expected a class that has instances as argument 1, got #<type integer>
(fails (make <base> #:x))
;> expected keywords, each with its value, got (#:x)
(show (guard (problem (#t (car (error-object-irritants problem)))) (make-class '() '((a #:initial 1)))))
;> #:initial

;; Slots that are not in the instance, and initialize.
(define-class <counted> ()
  (all #:allocation #:class #:init-value 0 #:accessor all)
  (own #:allocation #:each-subclass #:init-value 0)
  (metres #:init-value 1)
  (centimetres #:allocation #:virtual #:init-keyword #:centimetres
               #:slot-ref (lambda (self) (* 100 (.metres self)))
               #:slot-set! (lambda (self value) (set! (.metres self) (/ value 100)))))
(define-class <other> (<counted>))
(define-method (initialize (self <counted>) options)
  (next-method)
  (set! (all self) (+ (all self) (get-keyword #:weight options 1)))
  (slot-set! self 'own (+ (slot-ref self 'own) 1)))
(define counted (list (make <counted>) (make <counted> #:weight 10) (make <other> #:centimetres 250)))
(show (map all counted) (map .own counted) (map .metres counted) (map .centimetres counted))
;> (12 12 12) (2 2 1) (1 1 5/2) (100 100 250)

(define-accessor title)
(define-method (title (x <named>)) (string-upcase (name x)))
(define-method ((setter title) (x <named>) (text <string>)) (set! (name x) (string-downcase text)))
(set! (title city) "PARIS")
(show (title city) (name city) (match city (($ <city> x) x)))
;> "PARIS" "paris" 6
