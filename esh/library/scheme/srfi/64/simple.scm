;;; The default runner. It prints each surprise and a summary on the current output port, and writes no log.

(define (test-runner-simple)
  (runner-with test-on-test-begin-simple test-on-test-end-simple
               test-on-group-begin-simple test-on-group-end-simple
               test-on-bad-count-simple test-on-bad-end-name-simple test-on-final-simple))

(define (test-on-test-begin-simple runner) (ignore))
(define (test-on-group-end-simple runner) (ignore))

(define (test-on-group-begin-simple runner name count)
  (when (null? (runner-groups runner))
    (format #t "%%%% Starting test ~a~%" name)))

(define (test-on-test-end-simple runner)
  (define (show label property)
    (cond ((assq property (test-result-alist runner))
           => (lambda (result)
                (let ((value (cdr result)))
                  (if (error-object? value)
                      (format #t "  ~10a~a~{ ~s~}~%"
                              label (error-object-message value) (error-object-irritants value))
                      (format #t "  ~10a~s~%" label value)))))))
  (when (memq (test-result-kind runner) '(fail xpass))
    (format #t "~:@(~a~)~@[ ~a~]~%"
            (test-result-kind runner)
            (and (not (equal? (test-runner-test-name runner) "")) (test-runner-test-name runner)))
    (for-each show
              '("form:" "expected:" "got:" "raised:")
              '(source-form expected-value actual-value actual-error))))

(define (test-on-bad-count-simple runner count expected-count)
  (count-result! runner 'fail)
  (format #t "FAIL ~a: expected ~d test~:p, but there were ~d~%"
          (car (test-runner-group-stack runner)) expected-count count))

(define (test-on-bad-end-name-simple runner begin-name end-name)
  (error "test-end: the name is not that of the open group:" end-name begin-name))

(define (test-on-final-simple runner)
  (for-each (lambda (kind label)
              (when (> (count-of runner kind) 0)
                (format #t "# of ~21a~d~%" label (count-of runner kind))))
            '(pass xfail xpass fail skip)
            '("expected passes" "expected failures" "unexpected successes" "unexpected failures"
              "skipped tests")))
