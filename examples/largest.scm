;;; A shell script: lists the three largest files under a folder, with what gzip makes of them.

(import (esh shell) (srfi 1) (srfi 132))

(define (size path) (.size (file-info path)))

(with-directory (cadr (command-line))
  (let ((files (list-sort (lambda (one other) (> (size one) (size other))) (filter file-regular? (glob "**")))))
    (for-each (lambda (path)
                (format #t "~a: ~a bytes, ~a packed~%"
                        path (size path) (bytevector-length (run/bytes (gzip -9) (< ,path)))))
              (take files (min 3 (length files))))))
