;;; Searching strings. Every search takes time linear in the lengths of its arguments.

(define (negate accept?)
  (lambda (character) (not (accept? character))))

(define (string-null? text) (= (check-string 'string-null? 0 text) 0))

(define/range (string-any test text) (start end check-string 1 text)
  (let loop ((index start))
    (cond ((= index end) #f)
          ((= index (- end 1)) (test (string-ref text index)))
          (else (or (test (string-ref text index)) (loop (+ index 1)))))))

(define/range (string-every test text) (start end check-string 1 text)
  (let loop ((index start))
    (cond ((= index end) #t)
          ((= index (- end 1)) (test (string-ref text index)))
          (else (and (test (string-ref text index)) (loop (+ index 1)))))))

(define/range (string-count text accept?) (start end check-string 0 text)
  (check-procedure 'string-count 1 accept?)
  (string-fold (lambda (character count) (if (accept? character) (+ count 1) count)) 0 text start end))

;;; Characters. A search from the right gives the cursor after what it finds.

(define/range (string-index text accept?) (start end check-string 0 text)
  (check-procedure 'string-index 1 accept?)
  (do ((cursor start (+ cursor 1)))
      ((or (= cursor end) (accept? (string-ref text cursor))) cursor)))

(define/range (string-index-right text accept?) (start end check-string 0 text)
  (check-procedure 'string-index-right 1 accept?)
  (do ((cursor end (- cursor 1)))
      ((or (= cursor start) (accept? (string-ref text (- cursor 1)))) cursor)))

(define/range (string-skip text skip?) (start end check-string 0 text)
  (string-index text (negate skip?) start end))

(define/range (string-skip-right text skip?) (start end check-string 0 text)
  (string-index-right text (negate skip?) start end))

(define/range (string-trim text (skip? char-whitespace?)) (start end check-string 0 text)
  (substring text (string-skip text skip? start end) end))

(define/range (string-trim-right text (skip? char-whitespace?)) (start end check-string 0 text)
  (substring text start (string-skip-right text skip? start end)))

(define/range (string-trim-both text (skip? char-whitespace?)) (start end check-string 0 text)
  (string-trim-right text skip? (string-skip text skip? start end) end))

;;; Two strings. Each is seen as a count, and a procedure from an index to a character.

(define (forwards text start end) (lambda (index) (string-ref text (+ start index))))
(define (backwards text start end) (lambda (index) (string-ref text (- end index 1))))

;; Defines NAME to take two strings and their optional ranges, and to give
;; (COMPARE LEFT LEFT-COUNT RIGHT RIGHT-COUNT LEFT-START), with both strings seen in DIRECTION.
(define-syntax define-comparison
  (syntax-rules ()
    ((_ name direction compare)
     (define/optional (name left right
                            (start 0) (end (check-string 'name 0 left))
                            (right-start 0) (right-end (check-string 'name 1 right)))
       (check-range 'name start end (check-string 'name 0 left))
       (check-range 'name right-start right-end (check-string 'name 1 right))
       (compare (direction left start end) (- end start)
                (direction right right-start right-end) (- right-end right-start)
                start)))))

(define (common-length left left-count right right-count start)
  (do ((limit (min left-count right-count))
       (index 0 (+ index 1)))
      ((or (= index limit) (not (eqv? (left index) (right index)))) index)))

(define (all-common? left left-count right right-count start)
  (= left-count (common-length left left-count right right-count start)))

(define-comparison string-prefix-length forwards common-length)
(define-comparison string-suffix-length backwards common-length)
(define-comparison string-prefix? forwards all-common?)
(define-comparison string-suffix? backwards all-common?)

;; The search of Knuth, Morris and Pratt. It gives a procedure that finds the first match in a text from an
;; index on. After a mismatch, `borders` tells how much of what had matched is still a start of the pattern.
(define (searcher pattern count)
  (define borders (make-vector (+ count 1) 0))
  (define (extend matched character)
    (cond ((eqv? (pattern matched) character) (+ matched 1))
          ((= matched 0) 0)
          (else (extend (vector-ref borders matched) character))))
  (do ((index 1 (+ index 1)))
      ((>= index count))
    (vector-set! borders (+ index 1) (extend (vector-ref borders index) (pattern index))))
  (lambda (text from end)
    (let loop ((index from) (matched 0))
      (cond ((= matched count) (- index count))
            ((= index end) #f)
            (else (loop (+ index 1) (extend matched (text index))))))))

(define-comparison string-contains forwards
  (lambda (text text-count pattern count start)
    (let ((index ((searcher pattern count) text 0 text-count)))
      (and index (+ start index)))))

(define-comparison string-contains-right backwards
  (lambda (text text-count pattern count start)
    (let ((index ((searcher pattern count) text 0 text-count)))
      (and index (+ start (- text-count index count))))))

(define/range (string-split text delimiter (grammar 'infix) (limit #f)) (start end check-string 0 text)
  (define width (check-string 'string-split 1 delimiter))
  (define search (searcher (forwards delimiter 0 width) width))
  (define characters (forwards text 0 end))
  (define (next-delimiter from)
    (if (= width 0)
        (and (< (+ from 1) end) (+ from 1))
        (search characters from end)))
  (define (without-empty edge pieces)
    (if (and (eq? grammar edge) (pair? pieces) (string-null? (car pieces))) (cdr pieces) pieces))
  (unless (memq grammar '(infix strict-infix prefix suffix))
    (%wrong-argument 'string-split 2 "infix, strict-infix, prefix or suffix" grammar))
  (when limit
    (check-count 'string-split 3 limit))
  (cond ((< start end)
         (let loop ((from start) (splits 0) (pieces '()))
           (let ((to (and (not (eqv? splits limit)) (next-delimiter from))))
             (if to
                 (loop (+ to width) (+ splits 1) (cons (substring text from to) pieces))
                 (without-empty 'prefix
                                (reverse (without-empty 'suffix (cons (substring text from end) pieces))))))))
        ((eq? grammar 'strict-infix) (%wrong-argument 'string-split 0 "a string that is not empty" text))
        (else '())))
