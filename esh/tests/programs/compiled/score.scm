(import (tally))
(c-include "point.h")
(display "loaded\n")

(define-c-export "int score(const char *word)"
  (lambda (word)
    (tally!)
    (apply + (map char->integer (string->list (c-string word))))))

(define-c-export "long fold(size_t count, long (*step)(long total, long item))"
  (lambda (count step)
    (do ((items (iota count) (cdr items))
         (total 0 (step total (car items))))
        ((null? items) total)
      (make-vector 1000 0))))

(define-c-export "double mix(struct point p, int a, int b, int c, int d, int e, int f, float g, int h)"
  (lambda (p . others) (apply + (.x p) (.y p) others)))

(define-c-export "int fail(void);" (lambda () (error "no score for" 'you)) #:on-error -1)

(define (iota count) (do ((n (- count 1) (- n 1)) (all '() (cons n all))) ((< n 0) all)))
