;; Where static things cannot be shared, a macro with variables of its own has only one use.
(include "../report.inc")
(c-inline "__attribute__((used)) static int held = 7;
           int peek(void) { int r; __asm__(\"movl held(%%rip), %0\" : \"=r\"(r)); return r; }
           #define TICK() ({ static int ticks; ++ticks; })")
(define (tick) (TICK))
(show (peek) (tick) (tick))
;> 7 1 2
(fails (TICK))
;> TICK: a second use needs static variables of its own, but its header's cannot be shared with a second copy of its code; use it in one procedure, and call that
