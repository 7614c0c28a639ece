;;; The rules that host.rs loads. `note` and `bulk-quantity` are the host's, and `cbrt` is libm's.

(define (price each quantity)
  (cond ((negative? quantity) (error "cannot sell a negative quantity:" quantity))
        ((< quantity bulk-quantity) (* each quantity))
        (else
         (note "bulk discount")
         (round (- (* each quantity) (cbrt (* 25 quantity)))))))
