;; A scope has one copy of what is static, however often its files are compiled.
(include "../report.inc")
(define-library (apart)
  (import (scheme base) (esh c))
  (export total-apart)
  (begin
    (c-include "stateful.h")
    (define (total-apart) (add 100) (TOTAL_PLUS 0))))
(import (apart))
(c-include "stateful.h")

(show (TOTAL_PLUS 0) (begin (add 2) (TOTAL_PLUS 0)) (ADD_TO_BOTH 3) total per_thread (TOTAL_PLUS 0.5))
;> 5 7 3 10 3 10.5
(show (serial) (SERIAL_TIMES 1) (SERIAL_TIMES 1.0) (serial) (IS_SENTINEL sentinel))
;> 1 2 3.0 4 1
(show (next_unowned) (UNOWNED_PLUS 0) (total-apart) total)
;> 1 1 105 10

(c-inline "#include \"stateful.h\"
           static int starts, history[4], one(void), two(void);
           static int one(void) { static int calls; return ++calls; }
           static int two(void) { return 2; }
           static int old(step) int step; { static int sum; return sum += step; }
           static int (*chosen)(void) = two;
           __attribute__((constructor)) static void start(void) { starts++; }
           static void record(int x) { history[1] = x; }")
(record 7)
(show (one) (old 1) total (serial) (begin (own_name) starts))
;> 1 1 10 5 1
(c-inline "int recorded(void) { return history[1]++; }
           int both(void) { return 10 * one() + old(2); }
           int is_chosen(void) { return chosen == two; }
           const char *name(void) { total++; return own_name(); }")
(show (recorded) (c-ref history 1) (both) (one) (is_chosen) (c-string (name)) total starts)
;> 7 8 23 3 1 "own_name" 11 1

;; A text that is given again starts afresh, and later ones go on from there.
(c-inline "static int level = 1; int raised(void) { return ++level; }")
(show (raised) (raised))
;> 2 3
(c-inline "static int level = 1; int raised(void) { return ++level; }")
(c-inline "int level_now(void) { return raised() + level * 0; }")
(show (raised) (level_now) level)
;> 2 3 3

(c-inline "static int année = 1;")
(c-inline "int next_year(void) { return ++année; }")
(show (next_year) année)
;> 2 2

;; A static function may have the name of a standard one.
(c-inline "static double round(double x) { static int calls; return ++calls + 41; }
           static int isdigit(int c) { return c == 'x'; }
           int (*test)(int) = isdigit;
           double rounded(void) { return round(1.2); }
           int is_x(int c) { return isdigit(c); }")
(show (rounded) (is_x 120))
;> 42.0 1

;; Without an initializer, a variable is only declared again.
(c-inline "static int twin; int bump(void) { return ++twin; }")
(c-inline "static int twin; int bump_too(void) { return ++twin; }")
(show (bump) (bump_too))
;> 1 2
