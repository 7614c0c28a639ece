;; The only pointer may be in a frame of C's: under a callback, on a thread that is calling back, or on one that runs.
(include "../report.inc")
(c-inline "
  #include <pthread.h>
  #include <stdatomic.h>
  typedef int (*answer)(void);
  typedef answer (*maker)(void);
  static maker make;
  static void (*churn)(void);
  static atomic_int phase;
  static pthread_t spinner;

  int hold(maker make, void (*churn)(void)) { answer held = make(); churn(); return held(); }

  static void *hold_elsewhere(void *unused) { return (void *)(long)hold(make, churn); }
  static void *spin(void *unused) {
    answer held = make();
    for (phase = 1; phase == 1;) {}
    return (void *)(long)held();
  }
  static int join(pthread_t thread) { void *result; pthread_join(thread, &result); return (long)result; }

  int hold_on_thread(maker m, void (*c)(void)) {
    pthread_t thread;
    make = m, churn = c;
    pthread_create(&thread, 0, hold_elsewhere, 0);
    return join(thread);
  }
  void start_spinning(maker m) { make = m; pthread_create(&spinner, 0, spin, 0); while (!phase) sched_yield(); }
  int stop_spinning(void) { phase = 2; return join(spinner); }")

(define (make-answer) (let ((numbers (list 40 2))) (lambda () (apply + numbers))))
(define (churn) (do ((i 0 (+ i 1))) ((= i 5)) (make-list 1000 i) (collect-garbage)))

(show (hold make-answer churn) (hold_on_thread make-answer churn))
;> 42 42
(start_spinning make-answer)
(churn)
(show (stop_spinning))
;> 42
