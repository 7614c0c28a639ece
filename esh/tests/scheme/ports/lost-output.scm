;; Output that a dropped port could not write fails the program at its end.

;! No space left on device
;status 70
(display "text" (open-output-file "/dev/full"))
(collect-garbage)
