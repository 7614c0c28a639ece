;;; A small core library, so that these tests do not change with the real one.

(define-library (esh core)
  (begin
    (define-syntax when
      (syntax-rules ()
        ((_ test body ...) (if test (begin body ...)))))

    (define (square x) (* x x))

    (define counter 0)

    (define (replaced) 1)

    (define (count!)
      (set! replaced square)
      (set! counter (+ counter 1)))))
