(define (scale factor) (* 2 facter))
(scale 1)
;! help: did you mean factor?
;status 70
