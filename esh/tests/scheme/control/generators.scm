;; Generators whose frames overlap on the stack, driven from depths that keep changing.
;stress 5000
(include "../report.inc")

(define (generator produce)
  (define return #f)
  (define (resume ignored)
    (produce (lambda (value) (call/cc (lambda (k) (set! resume k) (return value)))))
    (return 'done))
  (lambda () (call/cc (lambda (k) (set! return k) (resume #f)))))

(define (leaves tree)
  (generator (lambda (yield)
               (let walk ((tree tree))
                 (cond ((pair? tree) (walk (car tree)) (walk (cdr tree)) #t)
                       ((not (null? tree)) (yield tree)))))))

(define (at-depth n thunk) (if (= n 0) (thunk) (car (list (at-depth (- n 1) thunk)))))
(define (numbers from to) (if (= from to) '() (cons from (numbers (+ from 1) to))))
(define (left-leaning items) (do ((items items (cdr items)) (tree '() (list tree (car items)))) ((null? items) tree)))

(define flat (leaves (numbers 0 6000)))
(define nested (leaves (left-leaning (numbers 0 6000))))
(show (let compare ((count 0))
        (let* ((a (at-depth (modulo (* count 7) 53) flat))
               (b (at-depth (modulo (* count 11) 97) nested)))
          (cond ((not (eqv? a b)) (list a b))
                ((eq? a 'done) count)
                (else (compare (+ count 1)))))))
;> 6000
