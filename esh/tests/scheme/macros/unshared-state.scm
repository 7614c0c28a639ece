;; C that depends on its static things staying static works. Only later use of their state is refused.
(include "../report.inc")
(define-library (aliased)
  (import (scheme base) (esh c))
  (export by_alias through_alias)
  (begin
    (c-inline "static int impl(int x) { static int n; return x + ++n; }
               int api(int) __attribute__((alias(\"impl\")));
               int by_alias(void) { return api(1); }")
    (c-inline "int through_alias(void) { return by_alias(); }")))
(define-library (unnamed)
  (import (scheme base) (esh c))
  (export from_unnamed)
  (begin
    (c-inline "static struct { int a; } *get(void) { static int n = 3; return (void *)&n; }
               int from_unnamed(void) { return get()->a; }")))
(define-library (called)
  (import (scheme base) (esh c))
  (export jump)
  (begin
    (c-inline "__attribute__((used)) static int target(void) { static int n; return ++n; }
               __attribute__((naked)) int jump(void) { __asm__(\"jmp target\"); }")))
(import (aliased) (unnamed) (called))
(show (by_alias) (through_alias) (from_unnamed) (jump))
;> 2 3 3 1

(c-inline "static int v = 7;
           static inline int fetch(void) { int r; __asm__ volatile(\"movl v(%%rip), %0\" : \"=r\"(r)); return r; }
           void store(int x) { v = x; }")
(c-inline "int peek(void) { return v; } int store_nine(void) { store(9); return 0; }")
(show (fetch) (store_nine) (fetch))
;> 7 0 9
(fails (peek))
;> peek: it uses a static variable of an earlier text or header, which cannot be shared because some C here compiles only as it is written; drop static from that variable
