(include "../report.inc")

(call-with-values (lambda () (unwind-protect (values 1 2) (show 'cleaned))) show)
;> cleaned
;> 1 2
(fails (guard (problem (#f 'declined))
         (unwind-protect (error "failed") (show 'once))))
;> once
;> failed

(define problem (make-condition "late by" '(3) #:kind 'timeout #:seconds 3 #:errno 110))
(show (.kind problem) (.errno problem) (condition-ref problem #:seconds) (condition-ref problem #:other)
      (condition-ref 5 #:kind) (cadr (memq #:seconds (condition->plist problem))))
;> timeout 110 3 #f #f 3
(show (file-error? (make-condition "gone" '() #:kind 'file)) (condition/report-string problem))
;> #t "late by 3"
(fails (make-condition "odd" '() #:kind))
;> make-condition: expected a keyword and a value for each field, got (#:kind)
