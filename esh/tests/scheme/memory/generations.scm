;; A young object lives when only an old one refers to it, by whichever kind of store that came about.
;stress 1000
(include "../report.inc")
(import (srfi 1) (srfi 18) (srfi 69) (srfi 124))

(define (figure name) (cdr (assq name (gc-stats))))
(define (await-minor-collection)
  (let ((before (figure 'minor-collections)))
    (do () ((> (figure 'minor-collections) before)) (make-vector 500 'litter))))

(define-record-type holder (make-holder content) holder? (content content set-content!))
(define-class <holder> () (content #:init-value #f))
(define (make-cell) (let ((value #f)) (case-lambda (() value) ((new) (set! value new)))))

(define pair (cons #f #f))
(define small (make-vector 4 #f))
;; Its far end is past the span of one table of cards.
(define huge (make-vector 700000 #f))
(define record (make-holder #f))
(define dotted (make-holder #f))
(define instance (make <holder>))
(define cell (make-cell))
(define table (make-hash-table))
(define lock (make-mutex))
(define text (make-string 3 #\a))
(define promise (delay (list 'forced)))
(define key (list 'key))

(define (store-all! n)
  (set-car! pair (list n))
  (set-cdr! pair (list n))
  (vector-fill! small (list n) 0 2)
  (vector-copy! small 2 (vector (list n)))
  (vector-set! small 3 (* n 1e200))
  (vector-set! huge 699999 (list n))
  (set-content! record (list n))
  (set! (.content dotted) (list n))
  (slot-set! instance 'content (list n))
  (cell (list n))
  (hash-table-set! table n (list n))
  (mutex-specific-set! lock (list n)))

(define (holds-all? n)
  (and (= (vector-ref small 3) (* n 1e200))
       (every (lambda (held) (equal? held (list n)))
              (list (car pair) (cdr pair) (vector-ref small 1) (vector-ref small 2) (vector-ref huge 699999)
                    (content record) (content dotted) (slot-ref instance 'content) (cell)
                    (hash-table-ref table n) (mutex-specific lock)))))

(collect-garbage)
(show (map (lambda (n) (store-all! n) (await-minor-collection) (await-minor-collection) (holds-all? n)) '(1 2 3)))
;> (#t #t #t)

(string-set! text 1 #\λ)
(force promise)
(define ephemeron (make-ephemeron key (list 'datum)))
(define symbols (list (string->symbol (string-append "fresh" "ly-made"))))
(await-minor-collection)
(await-minor-collection)
(show text (force promise) (ephemeron-datum ephemeron) (eq? (car symbols) (string->symbol "freshly-made")))
;> "aλa" (forced) (datum) #t

;; The closures of a letrec are tied to each other after they are made, perhaps with a collection in between.
(define (tied)
  (letrec* ((early (lambda () (late))) (pause (await-minor-collection)) (late (let ((it (list 'late))) (lambda () it))))
    early))
(show (let ((early (tied))) (await-minor-collection) (early)))
;> (late)
