;; Single characters and bytes take a shorter way while a buffer lasts, with the same results.
;stress 5000
(include "../report.inc")

(define text (apply string-append (make-list 9000 "aé\n€z")))
(call-with-output-file "copy.txt" (lambda (port) (string-for-each (lambda (next) (write-char next port)) text)))
(define (drain port)
  (let ((output (open-output-string)))
    (do ((ahead (peek-char port) (peek-char port))) ((eof-object? ahead) (get-output-string output))
      (assert (char=? ahead (read-char port)))
      (write-char ahead output))))
(show (equal? text (call-with-input-file "copy.txt" drain)) (equal? text (drain (open-input-string text))))
;> #t #t

(define (count-bytes port)
  (do ((count 0 (+ count 1))) ((eof-object? (read-u8 port)) count)))
(show (count-bytes (open-binary-input-file "copy.txt")))
;> 72000
(define closed (open-input-string "abc"))
(close-port closed)
(show (guard (problem (#t 'refused)) (drain closed)) (guard (problem (#t 'refused)) (count-bytes (open-input-string "abc"))))
;> refused refused

;; They keep their order with C's output.
(write-char #\a) (putchar 98) (write-u8 99) (newline)
;> abc
