;; Each loop makes at least 200 MB of garbage.
;stress 20000
(include "peak.inc")

(define latest #f)
(repeat i 15000000 (set! latest (cons i i)))
(repeat i 3000 (set! latest (make-vector 10000 i)))
(repeat i 1000000 (set! latest (call/cc values)))
(repeat i 200000 (set! latest (string->symbol (string-append (make-string 1000 #\x) (number->string i)))))
(repeat i 20000 (set! latest (eval `(lambda () ,(make-string 10000 #\x)) (interaction-environment))))
(define (stream n) (delay-force (if (= n 0) (delay 'end) (stream (- n 1)))))
(force (stream 3000000))
(display (< (peak-megabytes) 70))
;> #t
