;; SRFI 1's sets give the same results whether or not they can hash.
(import (srfi 1))
(include "../report.inc")

(show (lset-adjoin eq? '(a b) 'c 'a 'd) (lset-union eq? '(a b) '(b c d))
      (lset-intersection eq? '(a b c) '(c a)))
;> (d c a b) (d c a b) (a c)
(show (lset-difference eq? '(a b c) '(b)) (lset-xor eq? '(a b c) '(c d)) (lset<= eq? '(a) '(b a))
      (lset= eq? '(a) '(a b)))
;> (a c) (b a d) #t #f
(show (lset-difference < '(1 5) '(3)) (lset= (lambda (n text) (= n (string-length text))) '(1 2) '("ab" "a")))
;> (5) #t

(define (sample step) (list-tabulate 40 (lambda (n) (list (modulo (* n step) 23)))))
(define (slowly left right) (equal? left right))
(show (map (lambda (operation) (equal? (operation equal? (sample 3) (take (sample 5) 18))
                                       (operation slowly (sample 3) (take (sample 5) 18))))
           (list lset-union lset-intersection lset-difference lset-xor lset<= lset=)))
;> (#t #t #t #t #t #t)
(show (equal? (delete-duplicates (sample 3)) (delete-duplicates (sample 3) slowly)))
;> #t
