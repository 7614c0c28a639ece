;; Each scope has its own variables, and a text that is entered again starts afresh.
(include "../report.inc")
(define-library (first)
  (import (scheme base) (esh c))
  (export (rename use use-first))
  (begin
    (c++-include "scoped-state.hpp" #:flags "-DNAME=\"aa\"")
    (define (use) (let ((n (bump))) (list (c-string (who)) (c-string (motto)) (initial 0) n (counted 0) (detail::seen))))))
(define-library (second)
  (import (scheme base) (esh c))
  (export (rename use use-second))
  (begin
    (c++-include "scoped-state.hpp" #:flags "-DNAME=\"bb\"")
    (define (use) (let ((n (bump))) (list (c-string (who)) (c-string (motto)) (initial 0) n (counted 0) (detail::seen))))))
(import (first) (second))
(show (use-first))
;> ("aa" "aa" 97 1 1 1)
(show (use-first))
;> ("aa" "aa" 97 2 2 2)
(show (use-second))
;> ("bb" "bb" 98 1 1 1)

;; What is compiled at first use shares a variable that the import itself had no code for.
(c++-include "only-templates.hpp")
(show (ticket 0))
;> 1
(show (ticket 0.5))
;> 2.5

(c++-inline "namespace { int n; } int step() { return ++n; }")
(step)
(show (step))
;> 2
(c++-inline "namespace { int n; } int step() { return ++n; }")
(c++-inline "int steps() { return n; }")
(step)
(show (steps))
;> 1
(c++-inline "static int m; int stride() { return ++m; }")
(stride)
(c++-inline "static int m; int stride() { return ++m; }")
(show (stride))
;> 1

;; So do a template's variables for its types.
(c++-inline "template <class F> int first_result(F make) { static int made = make(); return made; }")
(c++-inline "namespace { struct Maker { int operator()() { return 1; } }; }
             int made() { return 10 * first_result(Maker()) + first_result([] { return 1; }); }")
(show (made))
;> 11
(c++-inline "namespace { struct Maker { int operator()() { return 2; } }; }
             int made() { return 10 * first_result(Maker()) + first_result([] { return 2; }); }")
(show (made))
;> 22

;; A class that is entered again is the same one, so its methods and the rest still have one variable.
(c++-inline "int turns; struct Dial { int turn() { return ++turns; } };")
(.turn (c-new Dial))
(c++-inline "int turns; struct Dial { int turn() { return ++turns; } };")
(.turn (c-new Dial))
(show turns)
;> 2
