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

;; A callback of a variadic type gets the rest as a list, if it has a parameter for that.
(c-inline "
int report(int (*hook)(double, const char *, ...), int times) {
  int total = 0;
  while (times--)
    total += hook(0.5, \"%d %d %d %d %d %d %s %g %g %g %g %g %g %g %g %Lg\",
                  1, 2, 3, 4, 5, 6, \"x\", 1., 2., 3., 4., 5., 6., 7., 8., 9.5L);
  return total;
}")
(define line (make-bytevector 64))
(show (report (lambda (scale format) 1) 20000) (report (lambda arguments (length arguments)) 1))
;> 20000 2
(show (report (lambda (scale format rest) (set! kept rest) (vsnprintf line 64 format rest)) 2) (c-string line))
;> 66 "1 2 3 4 5 6 x 1 2 3 4 5 6 7 8 9.5"
(fails (vprintf "%d" kept))
;> vprintf: argument 2 (__arg): a va_list lasts only while the callback that received it runs
