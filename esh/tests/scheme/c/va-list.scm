(include "../report.inc")
(c-include "exotic.h" #:link "./libexotic.so")

(define kept #f)
(log_to (lambda (format arguments)
          (let ((text (make-bytevector (+ 1 (vsnprintf #f 0 format arguments)))))
            (vsnprintf text (bytevector-length text) format arguments)
            (show (c-string text))
            (set! kept arguments)))
        "%d %d %d %d %d %.1f %s" 1 2 3 4 5 2.5 "x")
;> "1 2 3 4 5 2.5 x"
(fails (vprintf "%d" kept))
;> vprintf: argument 2 (__arg): a va_list lasts only while the callback that received it runs
(fails (log_to (lambda (format arguments) (set! kept arguments) (error "left early")) ""))
;> left early
(fails (vprintf "%d" kept))
;> vprintf: argument 2 (__arg): a va_list lasts only while the callback that received it runs
(fails (vprintf "%d" (c-new va_list)))
;> vprintf: argument 2 (__arg): a va_list lasts only while the callback that received it runs
(fails (vprintf "%d" #f))
;> vprintf: argument 2 (__arg): expected a va_list that a callback received, got #f
(fails (vprintf "%d" '(1)))
;> vprintf: argument 2 (__arg): expected a va_list that a callback received, got (1)
