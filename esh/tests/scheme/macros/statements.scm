(include "../report.inc")
(c-include "odd.h" #:link "./libodd.so")

(define a (c-new "int" 1))
(define b (c-new "int" 2))
(SWAP a b)
(SUM_ODD a 7)
(RESET)
(show (c-ref a) (c-ref b) depth (MARK (c-new "struct box" #:mark 3)))
;> 18 1 0 2
(fails (SWAP 1 2))
;> SWAP: expected a pointer for a, which it assigns to or takes the address of, got 1
(fails (BAIL 1))
;> BAIL: not imported: it is a macro that jumps out of the C function around it
