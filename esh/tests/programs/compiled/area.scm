(define (area p) (* (point-x p) (point-y p)))
