;;; The names of SRFI 151.

(export
 ;; Whole integers
 arithmetic-shift bit-count bitwise-and bitwise-andc1 bitwise-andc2 bitwise-eqv bitwise-if bitwise-ior
 bitwise-nand bitwise-nor bitwise-not bitwise-orc1 bitwise-orc2 bitwise-xor integer-length
 ;; Single bits
 any-bit-set? bit-set? bit-swap copy-bit every-bit-set? first-set-bit
 ;; Fields
 bit-field bit-field-any? bit-field-clear bit-field-every? bit-field-replace bit-field-replace-same
 bit-field-reverse bit-field-rotate bit-field-set
 ;; Sequences of booleans
 bits bits->list bits->vector bitwise-fold bitwise-for-each bitwise-unfold list->bits
 make-bitwise-generator vector->bits)
