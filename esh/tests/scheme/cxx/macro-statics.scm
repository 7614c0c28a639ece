;; Each use of a macro has its own copy of the variables that the macro declares, and shares those of its text.
(include "../report.inc")
(c++-inline "#include <stdexcept>
             static int total;
             #define TALLY(x) ({ static double sum; total++; if (x < 0) throw std::range_error(\"low\"); sum += x; sum; })
             #define SERIAL ({ static int last; total++; last++; })
             #define CELL (*({ static int cell; &++cell; }))
             #define NEXT (total++)")
(define (left x) (list (TALLY x) SERIAL CELL))
(define (right x) (list (TALLY x) SERIAL CELL))
(show (left 1) (left 1) (right 2) (left 1) total)
;> (1.0 0 1) (2.0 1 2) (2.0 0 1) (3.0 2 3) 8
(guard (e (#t (show (error-object-message e)))) (right -1))
;> "low"
(fails (left 0.5))
;> TALLY: no overload takes (double): this use of the macro has static variables and was compiled as TALLY(int), so it takes no other types; give its arguments one type each, as with (c-by-value (c-new TYPE x)) or c-cast, or write another use; the candidates are:
;>   #define TALLY(x)

;; A macro without parameters is evaluated at each use.
(show NEXT NEXT)
;> 9 10

;; A use converts later arguments to its first types, if that loses nothing.
(c++-inline "#define SUM(x) ({ static long sum; sum += x; sum + 0; })
             #define FIRST(x) ({ static const int first = x; first + 0; })
             #define LINE(x) ({ static const int a = 1, b = 2; x * b + a; })")
(show (map SUM (list (expt 2 40) 1 #\a)))
;> (1099511627776 1099511627777 1099511627874)

;; A constant is state only if it is computed.
(show (map LINE '(1 0.25)) (map FIRST '(1 2)) (FIRST 3))
;> (3 1.5) (1 1) 3

;; So is one of a class, which may have mutable members or a constructor with an effect.
(define (early) (COUNT))
(define (earlier) (COUNT))
(c++-inline "struct Counter { mutable int n; };
             static int made; struct Made { Made(int) { made++; } };
             #define COUNT() ({ static const Counter counter{1}; counter.n++; })
             #define COUNT_TOO() ({ static constexpr Counter counter{1}; counter.n++; })
             #define MAKE() ({ static const Made one(1); made + 0; })")
(show (COUNT) (COUNT) (COUNT_TOO) (COUNT_TOO) (MAKE) (MAKE) (early) (early) (earlier))
;> 1 1 1 1 1 2 1 2 1

;; An assignment is a use too.
(c++-inline "int slots[3];
             #define SLOT (*({ static int used; &slots[used++]; }))")
(define (left! x) (set! SLOT x))
(define (right! x) (set! SLOT x))
(left! 5)
(right! 7)
(show (c-ref slots 0) (c-ref slots 1))
;> 7 0
