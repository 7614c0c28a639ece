;; The current ports are parameters.
(include "../report.inc")

(define out (open-output-string))
(parameterize ((current-output-port out)
               (current-error-port out)
               (current-input-port (open-input-string "42")))
  (display (read))
  (display "!" (current-error-port)))
(show (get-output-string out) (eq? (current-output-port) (current-output-port)))
;> "42!" #t
(fails (parameterize ((current-input-port out)) 1))
;> parameterize: expected an input port, got #<output-port string>
(display "to standard error" (current-error-port))
;! to standard error
