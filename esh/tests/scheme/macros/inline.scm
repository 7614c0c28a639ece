(include "../report.inc")
(c-include "odd.h" #:link "./libodd.so")

(c-inline "int area(struct box *box) { return WIDTH(box) * depth; }
           int calls;
           int tick(void) { static int own; calls++; return ++own; }
           int index(int x) { return x + 1; }
           int use_index(void) { return index(1); }")
(show (area (c-new "struct box" 1 3)) (tick) (use_index))
;> 6 1 2

;; A later text shares the functions and variables of an earlier one, until it defines one again.
(c-inline "int tock(void) { return 100 * tick() + index(calls); }")
(show (tock) calls)
;> 203 2
(c-inline "int tick(void) { return -1; }")
(c-inline "int tack(void) { return tick(); }")
(show (tick) (tack))
;> -1 -1

(c-inline "double cbrt(double);")
(show (cbrt 8.0))
;> 2.0
