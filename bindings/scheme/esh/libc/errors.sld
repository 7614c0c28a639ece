;;; Turns C's ways to fail into conditions that carry `errno`, for the other libraries here.

(define-library (esh libc errors)
  (import (scheme base) (esh) (esh c) (esh libc headers))
  (export checked raise-errno)
  (begin
    (define (raise-errno kind who number . subjects)
      (let ((text (c-string (strerror number))))
        (raise (make-condition (format "~a: ~a~a" who text (if (null? subjects) "" ":"))
                               subjects #:kind kind #:errno number))))

    ;; (checked KIND WHO CALL SUBJECT ...) gives the first result of CALL, unless that is -1 or NULL. A call
    ;; that a signal interrupts is made again.
    (define-syntax checked
      (syntax-rules ()
        ((_ kind who call subject ...)
         (attempt kind who (lambda () call) subject ...))))

    (define (attempt kind who call . subjects)
      (let ((result (call)))
        (cond ((not (memv result '(-1 #f))) result)
              ((= errno EINTR) (apply attempt kind who call subjects))
              (else (apply raise-errno kind who errno subjects)))))))
