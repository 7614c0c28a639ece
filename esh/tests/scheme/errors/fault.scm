(define (careless) (+ 1 (strlen (c-cast "char *" 8))))
(display "before")
(careless)
;> before
;status 70
;! segmentation fault at address 0x8 in the C function strlen
;! fault.scm:1:25
