(include "../report.inc")
(c-include "odd.h" #:link "./libodd.so")

(next_count)
(set! count (+ count 10))
(show (next_count) (.right (grown origin)) (plain_inline 1) (gnu_inline 1))
;> 12 8 2 3
(fails (broken))
;> broken: no loaded library defines never_defined; name the one that does with #:link or -l

(define counter (c-new "long" 5))
(FENCE)
(show (FETCH_ADD counter 2) (FETCH_ADD counter 1) (c-ref counter) (HOW_MANY 7) (HOW_MANY 7 7))
;> 5 7 8 1 2
