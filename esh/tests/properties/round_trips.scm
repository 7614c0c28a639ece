;;; Random data for round_trips.rs, which defines `below` and `any-real`.

(define-syntax one-of
  (syntax-rules ()
    ((_ choice ...)
     (let ((thunks (list (lambda () choice) ...)))
       ((list-ref thunks (below (length thunks))))))))

(define (several make)
  (do ((count (below 5) (- count 1)) (items '() (cons (make) items))) ((= count 0) items)))

(define (character)
  (one-of (let ((awkward "+-.#|\\\"';( 1ie@/")) (string-ref awkward (below (string-length awkward))))
          (integer->char (below 256))
          (integer->char (below #xd800))
          (integer->char (+ #xe000 (below #x102000)))))

(define (integer) (* (one-of 1 -1) (+ (expt 2 (one-of 0 61 62 64 200)) (below 5) -2)))

(define (real) (one-of (integer) (/ (integer) (+ 1 (below 99))) (any-real) (one-of 0.0 -0.0 +inf.0 -inf.0 +nan.0)))

(define (atom)
  (one-of (real) (make-rectangular (real) (real)) (character) (one-of #t #f '() #:key)
          (list->string (several character)) (string->symbol (list->string (several character)))
          (apply bytevector (several (lambda () (below 256))))))

;; Pairs and vectors that may hold each other in any way.
(define (graph)
  (let ((nodes (cons (cons 0 0) (several (lambda () (one-of (cons 0 0) (list 'quote 0) (make-vector (below 4))))))))
    (define (part) (one-of (atom) (several atom) (list-ref nodes (below (length nodes)))))
    (for-each (lambda (node)
                (if (pair? node)
                    (begin (one-of (set-car! node (part)) #f) (set-cdr! node (part)))
                    (do ((index 0 (+ index 1))) ((= index (vector-length node))) (vector-set! node index (part)))))
              nodes)
    (car nodes)))

(define (text-of writer datum)
  (let ((port (open-output-string)))
    (writer datum port)
    (get-output-string port)))

(define (survives? datum)
  (let* ((shared (text-of write-shared datum))
         (copy (read (open-input-string shared))))
    (and (equal? datum (read (open-input-string (text-of write datum))))
         (equal? datum copy)
         (string=? shared (text-of write-shared copy)))))

(define (failed-round-trip)
  (let ((datum (graph)))
    (and (not (survives? datum)) (text-of write-shared datum))))

(define (rereads? text)
  (let ((datum (read (open-input-string text))))
    (or (eof-object? datum) (survives? datum))))
