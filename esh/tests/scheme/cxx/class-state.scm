;; A class's methods and the other code of a scope have the same variables, however often those are imported.
(include "../report.inc")
(define-library (first)
  (import (scheme base) (esh c))
  (export (rename use use-first) (rename dial first-dial))
  (begin
    (c++-include "class-state.hpp")
    (define dial (c-new Dial))
    (define (use) (list (.turn dial) (seen)))))
(define-library (second)
  (import (scheme base) (esh c))
  (export (rename use use-second))
  (begin
    (c++-include "class-state.hpp")
    (define (use other) (list (.turn (c-new Dial)) (turned other) (seen)))))
(import (first) (second))
(show (use-first) (use-second first-dial) (use-first))
;> (101 101) (202 303 303) (404 404)

(c++-inline "namespace { int n; } struct Up { int up() { return ++n; } }; int level() { return n; }")
(show (.up (c-new Up)) (level))
;> 1 1
(c++-inline "namespace { int n; } struct Up { int up() { return ++n; } }; int level() { return n; }")
(show (.up (c-new Up)) (level))
;> 2 2

;; A text starts afresh if no method uses its variables.
(c++-inline "int calls; struct Idle { int get(int calls) { return calls; } }; int call() { return ++calls; }")
(show (call) (.get (c-new Idle) 5))
;> 1 5
(c++-inline "int calls; struct Idle { int get(int calls) { return calls; } }; int call() { return ++calls; }")
(show (call))
;> 1

;; A class whose variables have been defined anew is another class.
(c++-inline "int m = 1;")
(c++-inline "struct Meter { int up() { return ++m; } };")
(define old (c-new Meter))
(show (.up old) m)
;> 2 2
(c++-inline "int m = 50;")
(c++-inline "struct Meter { int up() { return ++m; } };")
(show (.up (c-new Meter)) m (.up old))
;> 51 51 3

;; So is an instance of a template that has been corrected.
(c++-inline "int t = 1; template <class T> struct Box { int up() { return ++t; } };")
(show (.up (c-new "Box<int>")) t)
;> 2 2
(c++-inline "int t = 20; template <class T> struct Box { int up() { return t += 2; } };")
(show (.up (c-new "Box<int>")) t)
;> 22 22

;; Two scopes may each have a template of one name.
(define-library (ones)
  (import (scheme base) (esh c))
  (export ones)
  (begin
    (c++-inline "int sum = 1; template <class T> struct Adder { int add() { return ++sum; } };")
    (define (ones) (list (.add (c-new "Adder<int>")) sum))))
(define-library (tens)
  (import (scheme base) (esh c))
  (export tens)
  (begin
    (c++-inline "int sum = 10; template <class T> struct Adder { int add() { return sum += 10; } };")
    (define (tens) (list (.add (c-new "Adder<int>")) sum))))
(import (ones) (tens))
(show (ones) (tens) (ones))
;> (2 2) (20 20) (3 3)
