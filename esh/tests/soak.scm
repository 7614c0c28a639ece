;;; A soak: esh soak.scm [SECONDS]
;;;
;;; Scheme threads query SQLite through closures, and leave their connections and statements to the collector.
;;; Threads of GLib's call back, its main loop runs timers, and its worker thread, which blocks every signal, looks
;;; on. Every result is checked, and the process must be no larger in the last third of the time than in the first.

(import (srfi 1) (srfi 18))
(c-include "sqlite3.h")
(c-include "glib-unix.h" #:pkg "glib-2.0")

(define seconds (if (pair? (cdr (command-line))) (string->number (cadr (command-line))) 600))
(define deadline (+ (current-second) seconds))

;; Calls (work 0), (work 1) and so on until the time is up, and gives the count.
(define (repeat work)
  (do ((round 0 (+ round 1))) ((> (current-second) deadline) round)
    (work round)))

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

(define (resident-megabytes)
  (call-with-input-file "/proc/self/statm"
    (lambda (port) (read port) (/ (* (read port) (getpagesize)) 1048576.0))))

(define main-loop (g_main_loop_new #f 0))
(define samples '())

;; Each timer is a new closure, which only GLib holds.
(define (sample-soon)
  (let ((earlier samples))
    (g_timeout_add 100
                   (lambda (data)
                     (set! samples (cons (resident-megabytes) earlier))
                     (if (> (current-second) deadline) (g_main_loop_quit main-loop) (sample-soon))
                     #f)
                   #f)))

;; Watching a signal is what starts the worker thread.
(g_unix_signal_add SIGUSR1 (lambda (data) #t) #f)
(define workers
  (map (lambda (work) (thread-start! (make-thread (lambda () (repeat work)))))
       (list query query call-from-c-thread)))
(sample-soon)
(g_main_loop_run main-loop)

(let* ((rounds (map thread-join! workers))
       (third (quotient (length samples) 3))
       (early (apply max (take-right samples third)))
       (late (apply max (take samples third))))
  (format #t "rounds ~a, full collections ~a, peak megabytes ~a in the first third and ~a in the last~%"
          rounds (cdr (assq 'full-collections (gc-stats))) (exact (round early)) (exact (round late)))
  (assert (< late (+ early (max 8 (/ early 10))))))
