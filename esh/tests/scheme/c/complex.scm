(include "../report.inc")
(c-include "exotic.h" #:link "./libexotic.so")

(define (roots z) (list (csqrtf z) (csqrt z) (csqrtl z)))
(show (roots -4) (roots 3+4i) (cabsl 3+4i) (cimagf 1/2))
;> (0.0+2.0i 0.0+2.0i 0.0+2.0i) (2.0+1.0i 2.0+1.0i 2.0+1.0i) 5.0 0.0
(define signal (c-new "struct signal" 1.5-2i))
(set! (.exact signal) (* (.gain signal) +i))
(show (.gain signal) (.exact signal) (c-cast "double" 1.5+2i) (c-cast "int" 2.5+2i) (c-cast "float complex" 1)
      (c-true? 0.0+0.0i) (c-cast "bool" +i))
;> 1.5-2.0i 2.0+1.5i 1.5 2 1.0+0.0i #f #t
(fails (fabs 1+i))
;> fabs: argument 1 (__x): expected a real number for double, got 1+i
(fails (cabs "1"))
;> cabs: argument 1 (__z): expected a number for double _Complex, got "1"
(fails (printf "%f" 1+i))
;> printf: argument 2: expected an integer, a real or a pointer for ... (for another type, use (c-by-value (c-new TYPE x)) or c-array), got 1+i
