;; A hot callback that only computes runs as a function of C's, and still does all that any other would.
;stress 5000
(include "../report.inc")
(c-inline "
#include <pthread.h>
long last_sum;
long sum_over(int (*f)(int), int count) {
    last_sum = 0;
    for (int i = 0; i < count; i++) last_sum += f(i);
    return last_sum;
}
double integrate(double (*f)(double, void *, float), void *data) {
    double sum = 0;
    for (int i = 0; i < 4000; i++) sum += f(i, data, 0.5f);
    return sum;
}
static void *add_up(void *f) {
    long sum = 0;
    for (int i = 0; i < 50000; i++) sum += ((int (*)(int))f)(i);
    return (void *)sum;
}
long sum_elsewhere(int (*f)(int)) {
    pthread_t thread;
    void *sum;
    pthread_create(&thread, 0, add_up, f);
    pthread_join(thread, &sum);
    return (long)sum;
}")

;; Each closure has its own captures, and sees what is assigned.
(define (scaler factor) (lambda (i) (* factor i)))
(show (sum_over (scaler 2) 5000) (sum_over (scaler 3) 5000) (sum_elsewhere (scaler 2)))
;> 24995000 37492500 2499950000
(define weights (vector 1 2))
(let* ((bias 0) (weigh (lambda (i) (+ bias (vector-ref weights (bitwise-and i 1))))))
  (show (sum_over weigh 5000))
  (set! bias 10)
  (vector-set! weights 0 3)
  (show (sum_over weigh 5000)))
;> 7500
;> 62500
(show (integrate (lambda (x data scale) (* x scale (c-ref (c-cast "double *" data)))) (c-new "double" 2.0)))
;> 7998000.0

;; A rare path has its effect once, and a redefinition is seen.
(define rare 0)
(define (gain) 1)
(define (counted i) (when (= i 4000) (set! rare (+ rare 1))) (gain))
(show (sum_over counted 5000) rare)
;> 5000 1
(eval '(define (gain) 2))
(show (sum_over counted 5000) rare)
;> 10000 2

;; After an error, C gets zero from every call.
(define (fragile i) (quotient (- i 3000) (- i 3000)))
(show (sum_over fragile 3000) (guard (problem (#t 'failed)) (sum_over fragile 6000)) last_sum (sum_over fragile 3000))
;> 3000 failed 3000 3000
(show (guard (problem (#t 'too-large)) (sum_over (scaler 1000000) 5000)))
;> too-large
