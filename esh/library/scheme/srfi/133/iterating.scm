;;; Walking and searching vectors. Of several vectors, the shortest decides how far.

;; Binds COUNT to that length, and STEP to a procedure that applies PROCEDURE to the elements at an index.
(define-syntax define-walk
  (syntax-rules ()
    ((_ (name step count) body ...)
     (define (name procedure first . others)
       (let ((count (%shortest 'name "a vector" vector? vector-length (cons first others)))
             (step (%at-index procedure vector-ref first others)))
         body ...)))))

(define (vector-empty? items) (= (check-vector 'vector-empty? 0 items) 0))

(define (vector= same? . vectors)
  (%shortest 'vector= "a vector" vector? vector-length vectors)
  (let loop ((vectors vectors))
    (or (null? vectors)
        (null? (cdr vectors))
        (and (= (vector-length (car vectors)) (vector-length (cadr vectors)))
             (vector-every same? (car vectors) (cadr vectors))
             (loop (cdr vectors))))))

;; The first index from `from`, in steps of `direction` and short of `limit`, at which `step` gives `wanted`.
(define (seek step wanted from limit direction)
  (let loop ((index from))
    (cond ((= index limit) #f)
          ((eq? (not (step index)) (not wanted)) index)
          (else (loop (+ index direction))))))

(define-walk (vector-index step count) (seek step #t 0 count 1))
(define-walk (vector-skip step count) (seek step #f 0 count 1))
(define-walk (vector-index-right step count) (seek step #t (- count 1) -1 -1))
(define-walk (vector-skip-right step count) (seek step #f (- count 1) -1 -1))

(define-walk (vector-any step count)
  (let loop ((index 0))
    (and (< index count)
         (if (= index (- count 1)) (step index) (or (step index) (loop (+ index 1)))))))

(define-walk (vector-every step count)
  (let loop ((index 0))
    (or (= index count)
        (if (= index (- count 1)) (step index) (and (step index) (loop (+ index 1)))))))

(define-walk (vector-count step count)
  (do ((index 0 (+ index 1))
       (total 0 (if (step index) (+ total 1) total)))
      ((= index count) total)))

(define (vector-map! procedure first . others)
  (%shortest 'vector-map! "a vector" vector? vector-length (cons first others))
  (vector-copy! first 0 (apply vector-map procedure first others)))

(define (fold-vectors who forwards? combine seed first others)
  (let ((count (let loop ((rest (cons first others)) (position 2))
                 (let ((count (check-vector who position (car rest))))
                   (if (null? (cdr rest)) count (min count (loop (cdr rest) (+ position 1))))))))
    (do ((done 0 (+ done 1))
         (seed seed (let ((index (if forwards? done (- count done 1))))
                      (if (null? others)
                          (combine seed (vector-ref first index))
                          (apply combine seed (vector-ref first index)
                                 (map (lambda (other) (vector-ref other index)) others))))))
        ((= done count) seed))))

(define (vector-fold combine seed first . others) (fold-vectors 'vector-fold #t combine seed first others))

(define (vector-fold-right combine seed first . others)
  (fold-vectors 'vector-fold-right #f combine seed first others))

(define (vector-cumulate combine seed items)
  (vector-unfold (lambda (index seed)
                   (let ((next (combine seed (vector-ref items index))))
                     (values next next)))
                 (check-vector 'vector-cumulate 2 items)
                 seed))

(define (vector-partition accept? items)
  (check-vector 'vector-partition 1 items)
  (let loop ((rest (vector->list items)) (in '()) (out '()))
    (cond ((null? rest) (values (reverse-list->vector (append out in)) (length in)))
          ((accept? (car rest)) (loop (cdr rest) (cons (car rest) in) out))
          (else (loop (cdr rest) in (cons (car rest) out))))))

(define/range (vector-binary-search items goal compare) (start end check-vector 0 items)
  (let loop ((start start) (end end))
    (and (< start end)
         (let* ((middle (quotient (+ start end) 2))
                (order (compare (vector-ref items middle) goal)))
           (cond ((zero? order) middle)
                 ((negative? order) (loop (+ middle 1) end))
                 (else (loop start middle)))))))
