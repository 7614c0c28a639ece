;; SRFI 64: what the default runner prints, and a runner of one's own.
(import (srfi 64))
(include "../report.inc")

(test-begin "outer" 7)
;> %%%% Starting test outer
(test-equal "passes" '(1) (list 1))
(test-eqv "fails" 4 (+ 1 2))
;> FAIL fails
;>   form:     (+ 1 2)
;>   expected: 4
;>   got:      3
(test-assert (car '()))
;> FAIL
;>   form:     (car (quote ()))
;>   raised:   car: expected a pair as argument 1, got ()
(test-error error-object? (error "meant"))
(test-expect-fail "known")
(test-approximate "known" 1.0 1.5 0.1)
(test-skip "inner")
(test-group "inner" (test-assert #f))
(test-end "outer")
;> FAIL outer: expected 7 tests, but there were 6
;> # of expected passes      2
;> # of expected failures    1
;> # of unexpected failures  3
;> # of skipped tests        1

(let ((runner (test-runner-null)))
  (test-runner-on-test-end! runner (lambda (runner)
                                     (show (test-runner-group-path runner) (test-result-kind runner))))
  (test-apply runner "chosen" (lambda ()
                                (test-group-with-cleanup "group"
                                  (test-assert "chosen" #t)
                                  (test-assert "other" #f)
                                  (show 'cleaned)))))
;> ("group") pass
;> ("group") skip
;> cleaned
(fails (test-assert #t))
;> there is no current test runner: a test must come after test-begin
