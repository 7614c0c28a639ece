;;; A soak: esh soak.scm [SECONDS]
;;;
;;; Scheme threads query SQLite through closures, and leave their connections and statements to the collector.
;;; Threads of GLib's call back, its main loop runs timers, and its worker thread, which blocks every signal, looks
;;; on. Every result is checked, and the process must hold no more at the end than after a third of the time.
;;;
;;; What it holds is measured while the threads rest, and without the free pages that each heap keeps. Those follow
;;; the worst moment so far, which depends on the scheduler, so the peak has a wider margin.

(import (srfi 1) (srfi 18))
(c-include "malloc.h")
(c-include "sqlite3.h")
(c-include "glib-unix.h" #:pkg "glib-2.0")

(define seconds (if (pair? (cdr (command-line))) (string->number (cadr (command-line))) 600))
(define start (current-second))
(define is-over #f)
(define gate (make-mutex))
(define turns (list (make-mutex) (make-mutex) (make-mutex)))

;; Calls (work 0), (work 1) and so on until the soak is over, and gives the count. It holds `turn` during each call.
(define (repeat work turn)
  (do ((round 0 (+ round 1))) (is-over round)
    (mutex-lock! gate)
    (mutex-lock! turn)
    (mutex-unlock! gate)
    (work round)
    (mutex-unlock! turn)))

(define (connect)
  (let-values (((status database) (sqlite3_open ":memory:" &out)))
    (assert (= status SQLITE_OK))
    (c-own database sqlite3_close)))

(define (prepare database text)
  (let-values (((status statement) (sqlite3_prepare_v2 database text -1 &out #f)))
    (assert (= status SQLITE_OK))
    (c-own statement sqlite3_finalize database)))

;; Only SQLite's memory refers to the function and to its handle.
(define (define-scaling! database factor)
  (sqlite3_create_function database "scaled" 1 SQLITE_UTF8 (c-handle (make-vector 100 factor))
                           (lambda (context count arguments)
                             (let ((factors (c-handle-ref (sqlite3_user_data context))))
                               (assert (= (vector-ref factors 99) factor))
                               (sqlite3_result_int64 context (* factor (sqlite3_value_int (c-ref arguments 0))))))
                           #f #f))

(define (query round)
  (let ((database (connect)) (rows '()))
    (define-scaling! database round)
    (sqlite3_exec database
                  "create table t as with recursive n(i) as (select 1 union select i + 1 from n where i < 100)
                                     select i from n;
                   select i from t"
                  (lambda (data count cells names) (set! rows (cons (c-string (c-ref cells 0)) rows)) 0)
                  #f #f)
    (assert (= (apply + (map string->number rows)) 5050))
    (let ((statement (prepare database "select sum(scaled(i)) from t")))
      (assert (= (sqlite3_step statement) SQLITE_ROW))
      (assert (= (sqlite3_column_int64 statement 0) (* round 5050))))))

(define (call-from-c-thread round)
  (let ((result (g_thread_join (g_thread_new #f (lambda (data) (c-handle (iota 1000 (c-handle-ref data))))
                                             (c-handle round)))))
    (assert (equal? (c-handle-ref result) (iota 1000 round)))
    (assert (= (thread-join! (thread-start! (make-thread (lambda () (apply + (make-list 100 round))))))
               (* 100 round)))))

;; The pages of files are left out, since the system drops those when other programs need memory.
(define (resident-megabytes)
  (call-with-input-file "/proc/self/statm"
    (lambda (port)
      (let* ((size (read port)) (resident (read port)) (of-files (read port)))
        (/ (* (- resident of-files) (getpagesize)) 1048576.0)))))

;; The threads stay alive, with whatever they have piled up.
(define (held-megabytes)
  (define (megabytes figure) (/ (cdr (assq figure (gc-stats))) 1048576.0))
  (for-each mutex-lock! (cons gate turns))
  ;; A connection is closed after one collection, and what only it referred to is freed by the next.
  (collect-garbage)
  (collect-garbage)
  (malloc_trim 0)
  (let ((held (+ (- (resident-megabytes) (megabytes 'heap-bytes)) (megabytes 'live-bytes))))
    (for-each mutex-unlock! (cons gate turns))
    held))

(define main-loop (g_main_loop_new #f 0))

;; Runs the main loop until this many thirds of the time have passed, and gives the peak of resident memory meanwhile.
(define (run-until thirds)
  (define peak 0)
  ;; Each timer is a new closure, which only GLib holds.
  (let sample-soon ((earlier 0))
    (g_timeout_add 100
                   (lambda (data)
                     (set! peak (max earlier (resident-megabytes)))
                     (if (> (current-second) (+ start (* seconds thirds 1/3)))
                         (g_main_loop_quit main-loop)
                         (sample-soon peak))
                     #f)
                   #f))
  (g_main_loop_run main-loop)
  peak)

;; Watching a signal is what starts the worker thread.
(g_unix_signal_add SIGUSR1 (lambda (data) #t) #f)
(define workers
  (map (lambda (work turn) (thread-start! (make-thread (lambda () (repeat work turn)))))
       (list query query call-from-c-thread)
       turns))

(let* ((early-peak (run-until 1))
       (early (held-megabytes))
       (late-peak (run-until 3))
       (late (held-megabytes)))
  (set! is-over #t)
  (format #t "rounds ~a, full collections ~a, megabytes held ~a and then ~a, at the peak ~a and then ~a~%"
          (map thread-join! workers) (cdr (assq 'full-collections (gc-stats)))
          (exact (round early)) (exact (round late)) (exact (round early-peak)) (exact (round late-peak)))
  (assert (< late (+ early 8)))
  (assert (< late-peak (* early-peak 3/2))))
