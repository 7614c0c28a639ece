;; Data nested a million deep prints and compares.
(include "../report.inc")

(define-record-type box (make-box content) box? (content unbox))
(define (nested depth wrap leaf)
  (if (= depth 0) leaf (nested (- depth 1) wrap (wrap leaf))))
(define (written object)
  (let ((port (open-output-string)))
    (write object port)
    (get-output-string port)))
(define (repeated count text) (apply string-append (make-list count text)))
(define (flanked item) (list 'a item "b"))
(show (map (lambda (depth)
             (string=? (written (nested depth flanked 0))
                       (string-append (repeated depth "(a ") "0" (repeated depth " \"b\")"))))
           '(199 200 201 1000)))
;> (#t #t #t #t)
(show (string-length (written (nested 1000 make-box 0))))
;> 16001
;; Rewiring one list allocates nothing, which keeps this quick when the collector is under stress.
(define (deep depth)
  (let ((pairs (make-list depth)))
    (do ((pair pairs (car pair)))
        ((null? pair) pairs)
      (set-car! pair (cdr pair))
      (set-cdr! pair '()))))
(show (string-length (written (deep 1000000))) (equal? (deep 1000000) (deep 1000000)))
;> 2000002 #t
