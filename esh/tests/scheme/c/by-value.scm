;; What cannot be passed is refused by name. abi.py tries the rest at random.
(include "../report.inc")
(c-include "exotic.h" #:link "./libexotic.so")

(show (misalignment 1 (c-new "struct page" 7)) (after_nothing (c-new "struct nothing") 5)
      (lane_count (c-new "struct two_lanes" #:count 8)) (last_of_key (bytevector 1 2 3 4)))
;> 7 5 8 4
(fails (last_of_key (bytevector 1 2 3)))
;> last_of_key: argument 1 (key): expected unsigned char (*)[4], got #u8(1 2 3)
(fails (same_quad (c-new quad)))
;> same_quad: quad cannot be passed by value: it has no counterpart in Scheme
(fails (first_lane (c-new "struct lanes")))
;> first_lane: struct lanes cannot be passed by value: its member of type quad has no counterpart in Scheme
(fails (first_wide_lane (c-new "struct wide_lanes")))
;> first_wide_lane: struct wide_lanes cannot be passed by value: its member of type octet has no counterpart in Scheme
(fails (with_quad (lambda (q) q)))
;> with_quad: argument 1 (f): quad cannot be passed by value: it has no counterpart in Scheme
(fails (.all (c-new "struct lanes")))
;> .all: a value of type quad cannot be converted
