(include "../report.inc")
(c-include "odd.h" #:link "./libodd.so")

(show WIDE BIG ALL_128 (c-ref DEPTH_ADDRESS) DEEPER (.right UNIT) TURN)
;> "wide é" 1267650600228229401496703205376 340282366920938463463374607431768211455 3 4 1 0.0+2.0i
(set! depth 10)
(set! LAST_RIGHT 8)
(show DEEPER (.right LAST_BOX) (c-ref boxes 2 'right))
;> 11 8 8
(fails (set! DEEPER 1))
;> DEEPER: it is a macro that C could not assign to

(define shape (c-new "struct shape" SHAPE_INITIALIZER))
(show (c-string (.name shape)) (.first_corner.mark shape) (c-ref shape 'corners 1 'right) (.weight shape)
      (c-string (.tag shape)) (.initial shape) (c-ref shape 'initial) (c-offsetof "struct shape" 'first_corner))
;> "kite" 3 5 2.5 "ab" 107 107 8
(set! (.first_corner shape) (SQUARE_INITIALIZER 6))
(show (.first_corner.left shape) (.first_corner.right shape) (.mark (c-new "struct box" BOX_INITIALIZER))
      (c-array->list (c-new "int[]" PRIMES)) PRIMES)
;> 0 6 1 (2 3 0 0 11) #<c-initializer PRIMES>
(fails (c-new "int" BOX_INITIALIZER))
;> c-new: BOX_INITIALIZER: there are too many values for int
(fails first_corner)
;> first_corner: it stands for a field; write (.first_corner pointer)
