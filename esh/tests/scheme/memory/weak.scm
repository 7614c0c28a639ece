;; Ephemerons and weak boxes. The collector is conservative, so a few of many may be spared.
;stress 5000
(include "../report.inc")

(define (many make) (do ((i 0 (+ i 1)) (all '() (cons (make i) all))) ((= i 1000) all)))
(define (nearly-all? test items) (> (apply + (map (lambda (item) (if (test item) 1 0)) items)) 990))
(define key (list 'key))
(define kept (make-ephemeron key (list 'datum)))
(define immediate (make-ephemeron 1 (list 'always)))
;; A datum that refers to its own key does not keep it.
(define circular (many (lambda (i) (let ((key (list i))) (make-ephemeron key (list key))))))
(define boxes (many (lambda (i) (make-weak-box (list i)))))
;; Each key of the chain is reached only through the datum of the one before.
(define chain
  (let link ((from key) (count 20000) (all '()))
    (if (= count 0) all (let ((to (list count))) (link to (- count 1) (cons (make-ephemeron from to) all))))))
(collect-garbage)
(show (ephemeron-datum kept) (ephemeron-datum immediate) (ephemeron-datum (car chain)) (weak-box-value (make-weak-box key)))
;> (datum) (always) (1) (key)
(show (nearly-all? ephemeron-broken? circular) (nearly-all? (lambda (box) (eq? 'gone (weak-box-value box 'gone))) boxes))
;> #t #t

(define alone (do ((all circular (cdr all))) ((ephemeron-broken? (car all)) (car all))))
(show (ephemeron-broken? alone) (ephemeron-key alone) (ephemeron-datum alone))
;> #t #f #f
