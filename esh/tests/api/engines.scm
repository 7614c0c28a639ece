;; The written results of PROCEDURE on each list of TRIALS, after WARMTH calls on the USUAL arguments.
(define (results procedure warmth usual trials)
  (define (try arguments)
    (guard (problem (#t 'failed)) (apply procedure arguments)))
  (do ((i 0 (+ i 1))) ((= i warmth))
    (try usual))
  (let ((port (open-output-string)))
    (write (map try (cons usual trials)) port)
    (get-output-string port)))

(define (twice procedure start)
  (procedure (procedure start 1) 2))
