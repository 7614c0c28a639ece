;; Finding elements and entries.
(include "../report.inc")

(show (memq 'b '(a b c)) (memq 'd '(a b c)) (memv 1.5 '(1 1.5)) (member '(a) '(b (a) c)))
;> (b c) #f (1.5) ((a) c)
(show (assq 'b '((a 1) (b 2))) (assv 1/2 '((1/2 . half))) (assoc "b" '(("a") ("b"))) (assoc 2.0 '((2 a))))
;> (b 2) (1/2 . half) ("b") #f
(show (member 2 '(1 2 3) <) (assoc 2.0 '((1 a) (2 b)) =) (member 5 '(1) =))
;> (3) (2 b) #f
(fails (memq 'c '(a . b)))
;> memq: expected a list as argument 2, got (a . b)
(fails (member 1 2))
;> member: expected a list as argument 2, got 2
(fails (assq 'b '(a)))
;> assq: expected a list of pairs as argument 2, got (a)
(fails (assoc 1 '(2) =))
;> assoc: expected a list of pairs as argument 2, got (2)
