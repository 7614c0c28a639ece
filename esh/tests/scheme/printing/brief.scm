;; An error message shows only the start of a large value.

;! (0 0 0 0 0 0
;! 0 0 0...
;! #<number of 200001 bits>
;status 70
(error "too much:" (make-list 10000 0) (expt 2 200000))
