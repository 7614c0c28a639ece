;;; Numbers that vary with time. They join the ordinary arithmetic, so code that was written for plain
;;; numbers, such as `hypotenuse` below, computes with them too.

(define-class <varying> (<number>)
  (at #:init-keyword #:at)
  (formula #:init-keyword #:formula))

;; Calling one gives its value at that time.
(define-method (call-object (signal <varying>) (seconds <real>))
  ((.at signal) seconds))

(define-method (write (signal <varying>) port)
  (write (.formula signal) port))

(define-method (value-at (signal <varying>) seconds) (signal seconds))
(define-method (value-at (constant <number>) seconds) constant)

(define (lift operation . operands)
  (make <varying>
    #:at (lambda (seconds) (apply operation (map (lambda (operand) (value-at operand seconds)) operands)))
    #:formula (cons (generic-function-name operation) operands)))

;; Plain numbers never reach these methods, so at least one operand varies.
(for-each (lambda (operation)
            (add-method! operation (method ((a <number>) (b <number>)) (lift operation a b))))
          (list + - * / min max))
(for-each (lambda (operation)
            (add-method! operation (method ((a <varying>)) (lift operation a))))
          (list - abs sqrt sin cos))

(define t (make <varying> #:at values #:formula 't))

(define (hypotenuse a b)
  (sqrt (+ (* a a) (* b b))))

(define x (* 3 t))
(define height (max 0 (- 20 (* 5 t t))))
(define distance (hypotenuse x (* 4 t)))

(format #t "height = ~a~%" height)
(do ((seconds 0 (+ seconds 1))) ((> seconds 3))
  (format #t "t = ~a: height ~a, distance ~a~%" seconds (height seconds) (distance seconds)))
