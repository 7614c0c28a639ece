;;; Test runners: what they count and remember, and which one is current.

(define-record-type test-runner
  (new-runner)
  test-runner?
  ;; An association list from each kind of result to its count.
  (counts runner-counts set-runner-counts!)
  (groups runner-groups set-runner-groups!)
  (skips runner-skips set-runner-skips!)
  (expected-failures runner-expected-failures set-runner-expected-failures!)
  ;; The specifiers of the calls of test-apply under way, all of which a test must match.
  (selections runner-selections set-runner-selections!)
  (test-name test-runner-test-name set-runner-test-name!)
  (results test-result-alist set-runner-results!)
  (aux-value test-runner-aux-value test-runner-aux-value!)
  (on-test-begin test-runner-on-test-begin test-runner-on-test-begin!)
  (on-test-end test-runner-on-test-end test-runner-on-test-end!)
  (on-group-begin test-runner-on-group-begin test-runner-on-group-begin!)
  (on-group-end test-runner-on-group-end test-runner-on-group-end!)
  (on-bad-count test-runner-on-bad-count test-runner-on-bad-count!)
  (on-bad-end-name test-runner-on-bad-end-name test-runner-on-bad-end-name!)
  (on-final test-runner-on-final test-runner-on-final!))

;; An open group, with what its end restores.
(define-record-type group
  (new-group name expected-count count skips expected-failures installed-runner?)
  #f
  (name group-name)
  (expected-count group-expected-count)
  (count group-count set-group-count!)
  (skips group-skips)
  (expected-failures group-expected-failures)
  (installed-runner? group-installed-runner?))

(define (test-runner-reset runner)
  (set-runner-counts! runner (map (lambda (kind) (cons kind 0)) '(pass fail xpass xfail skip)))
  (set-runner-groups! runner '())
  (set-runner-skips! runner '())
  (set-runner-expected-failures! runner '())
  (set-runner-selections! runner '())
  (set-runner-test-name! runner "")
  (test-result-clear runner))

(define (runner-with test-begin test-end group-begin group-end bad-count bad-end-name final)
  (let ((runner (new-runner)))
    (test-runner-reset runner)
    (test-runner-on-test-begin! runner test-begin)
    (test-runner-on-test-end! runner test-end)
    (test-runner-on-group-begin! runner group-begin)
    (test-runner-on-group-end! runner group-end)
    (test-runner-on-bad-count! runner bad-count)
    (test-runner-on-bad-end-name! runner bad-end-name)
    (test-runner-on-final! runner final)
    runner))

(define (ignore . arguments) (if #f #f))
(define (test-runner-null) (runner-with ignore ignore ignore ignore ignore ignore ignore))

(define (count-of runner kind) (cdr (assq kind (runner-counts runner))))
(define (test-runner-pass-count runner) (count-of runner 'pass))
(define (test-runner-fail-count runner) (count-of runner 'fail))
(define (test-runner-xpass-count runner) (count-of runner 'xpass))
(define (test-runner-xfail-count runner) (count-of runner 'xfail))
(define (test-runner-skip-count runner) (count-of runner 'skip))

(define (count-result! runner kind)
  (set-cdr! (assq kind (runner-counts runner)) (+ (count-of runner kind) 1)))

(define (test-runner-group-stack runner) (map group-name (runner-groups runner)))
(define (test-runner-group-path runner) (reverse (test-runner-group-stack runner)))

;;; The current runner.

(define (make-setting value)
  (case-lambda
    (() value)
    ((new) (set! value new))))

(define test-runner-current (make-setting #f))
(define test-runner-factory (make-setting test-runner-simple))
(define (test-runner-create) ((test-runner-factory)))

(define (test-runner-get)
  (or (test-runner-current) (error "there is no current test runner: a test must come after test-begin")))

(define (call-with-runner runner thunk)
  (define (swap!)
    (let ((outer (test-runner-current)))
      (test-runner-current runner)
      (set! runner outer)))
  (dynamic-wind swap! thunk swap!))

(define-syntax test-with-runner
  (syntax-rules ()
    ((_ runner body more ...) (call-with-runner runner (lambda () body more ...)))))

;;; The properties of the latest result.

(define/optional (test-result-ref runner name (default #f))
  (cond ((assq name (test-result-alist runner)) => cdr)
        (else default)))

(define (test-result-remove runner name)
  (set-runner-results! runner (let loop ((results (test-result-alist runner)))
                                (cond ((null? results) '())
                                      ((eq? (caar results) name) (cdr results))
                                      (else (cons (car results) (loop (cdr results))))))))

(define (test-result-set! runner name value)
  (test-result-remove runner name)
  (set-runner-results! runner (cons (cons name value) (test-result-alist runner))))

(define (test-result-clear runner) (set-runner-results! runner '()))
(define/optional (test-result-kind (runner (test-runner-get))) (test-result-ref runner 'result-kind))

(define/optional (test-passed? (runner (test-runner-get)))
  (and (memq (test-result-kind runner) '(pass xpass)) #t))
