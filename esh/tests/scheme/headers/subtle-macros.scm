;; Each value is the one that cc gives.
(include "../report.inc")
(c-include "subtle-macros.h")
(show (NEGATE_TWICE 5) (SUCCESSOR 1) (STEP_AND_NEGATE 5) (PASTED_STEP 5) (ONE_LESS 5) (REGISTER 1))
;> 15 12 4 4 5 31
(show (OPTIONAL 1) (OPTIONAL 1 2) (DEFAULTED 1) (DEFAULTED 1 2))
;> 1 101 42 2
(show (CLEANED 1) (ALIGNED 1) (NARROWED 257) (VECTOR_SIZE 1) (UNUSED "short"))
;> 9 64 1 16 2
(show (IS_SIGNED "int") (IS_SIGNED "unsigned") (IS_UNSIGNED "int") (IS_UNSIGNED "unsigned char") (IS_SIGNED 0) (IS_SIGNED 5))
;> 1 0 0 1 1 0
(show (IS_ALL_ONES -1) (IS_257 1) (BEFORE_EQUAL '<))
;> 1 0 1
(show (guard (problem (#t 'refused)) (BEFORE_LESS '==)) (guard (problem (#t 'refused)) (AFTER_EQUAL '!=)))
;> refused refused
