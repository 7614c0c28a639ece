;; Where static things cannot be shared, constructors and destructors still run once, and before later code.
(include "../report.inc")
(c-inline "#include <stdio.h>
           __attribute__((constructor)) static void start(void) { puts(\"started\"); }
           __attribute__((destructor)) static void stop(void) { puts(\"stopped\"); }
           __attribute__((used)) static int held = 7;
           static inline int first(void) { int r; __asm__ volatile(\"movl held(%%rip), %0\" : \"=r\"(r)); return r; }")
(c-inline "int second(void) { return puts(\"second\") > 0; }")
(c-inline "static int impl(void) { static int n; return second() + ++n; }
           int third(void) __attribute__((alias(\"impl\")));
           int fourth(void) { return third(); }")
(show (fourth) (first))
;> started
;> second
;> 2 7
;> stopped
