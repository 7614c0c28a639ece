(include "../report.inc")
(c-inline "typedef struct vec2 { double x, y; } vec2;
           typedef struct { vec2 at; int radius; } circle;
           typedef struct hidden *Handle;
           typedef vec2 position;
           vec2 vec2_add(vec2 a, vec2 b) { return (vec2){a.x + b.x, a.y + b.y}; }
           const vec2 *origin(void) { static const vec2 zero; return &zero; }
           Handle handle(void) { return (Handle)64; }")

(define-method (+ (a vec2) (b vec2)) (vec2_add a b))
(define-method (write (v "struct vec2") port) (format port "[~a ~a]" (.x v) (.y v)))
(define-method (equal? (a vec2) (b vec2)) (and (= (.x a) (.x b)) (= (.y a) (.y b))))
(define v (c-new vec2 #:x 1 #:y 2))
(show (+ v v v) (equal? (+ v (origin)) v) (equal? v (origin)) (eq? (type-of v) vec2) (type-of (c-new "int")))
;> [3.0 6.0] #t #f #t #<c-type int *>

;; Names, qualifiers and bounds make no difference, and a struct is also its first member.
(define-method (kind (x vec2)) '(vec2))
(define-method (kind (x "circle *")) (cons 'circle (next-method)))
(define-method (kind (x Handle)) 'handle)
(define-method (kind (x "const char *")) 'text)
(define-method (kind (x "void *")) 'pointer)
(define-method (kind (x "long")) 'integer)
(define-method (kind (x "double")) 'real)
(define-method (kind (x "int (*)(int)")) 'function)
(show (map kind (list (origin) (c-new position) (c-array vec2 3) (c-own (c-new vec2) values) (c-new circle) (handle)
                      (strerror 0) (c-new "int") 1 1.5 (c-callback "int (*)(int)" values))))
;> ((vec2) (vec2) (vec2) (vec2) (circle vec2) handle text pointer integer real function)
(show (is-a? v "position") (is-a? v circle) (subtype? circle vec2) (is-a? v <c-pointer>) (slot-ref v 'y))
;> #t #f #t #t 2.0

;; Accessors take methods where there is no field.
(define-method (.length (v vec2)) (+ (abs (.x v)) (abs (.y v))))
(define-method ((setter .length) (v vec2) length) (set! (.x v) (- length (.y v))))
(define-method (.scaled (v vec2) by) (c-new vec2 #:x (* by (.x v)) #:y (* by (.y v))))
(set! (.length v) 10)
(show (.length v) (.at.length (c-new circle)) (.scaled v 2) (.at.scaled (c-new circle) 2))
;> 10.0 0.0 [16.0 4.0] [0.0 0.0]
(define-method (member-missing (h Handle) name) (list 'get name))
(define-method (member-missing (h Handle) name value) (show 'set name value))
(set! (.width (handle)) 90)
;> set width 90
(show (.length (handle)))
;> (get length)
(fails (.length 5))
;> .length: there is no field length in this fixnum: 5
