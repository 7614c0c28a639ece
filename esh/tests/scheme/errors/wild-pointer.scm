(define (peek p) (+ 1 (c-ref p)))
(define good (c-cast "int *" (malloc 4)))
(do ((i 0 (+ i 1))) ((= i 6000)) (peek good))
(peek (c-cast "int *" 64))
;status 70
;! segmentation fault at address 0x40
;! wild-pointer.scm:1:23
