;; A macro means what cc defines it as, and still has a tree.
(include "../report.inc")
(c-include "disputed.h")
(define place (c-new "int" 1))
(show (c-ref (NEW "int" 2) 1) (NEXT place) (c-ref place) (c-sizeof WORD) (PADDING 1))
;> 0 2 2 8 0

;; These are constants although no initializer can hold them.
(show LITERAL BLOCK LAST LAST_REAL)
;> 5 3 2 2.5
