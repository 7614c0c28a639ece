;;; The procedures on vectors and strings that call procedures.
;;;
;;; Each turns its arguments into a count and a procedure of an index. As with `map`, a result is made only
;;; at the end, so a continuation that comes back leaves earlier results as they were.

;; A vector of the results of PROCEDURE on the elements of the vectors.
(define (vector-map procedure first . others)
  (let ((count (%shortest 'vector-map "a vector" vector? vector-length (cons first others))))
    (list->vector (%map-indexes (%at-index procedure vector-ref first others) count))))

;; Calls PROCEDURE on the elements of the vectors in order.
(define (vector-for-each procedure first . others)
  (let ((count (%shortest 'vector-for-each "a vector" vector? vector-length (cons first others))))
    (%for-each-index (%at-index procedure vector-ref first others) count)))

;; A string of the results of PROCEDURE on the characters of the strings.
(define (string-map procedure first . others)
  (let ((count (%shortest 'string-map "a string" string? string-length (cons first others)))
        (step (%at-index procedure string-ref first others)))
    (define (character-at index)
      (let ((result (step index)))
        (if (char? result)
            result
            (error "string-map: expected the procedure to give a character, got" result))))
    (list->string (%map-indexes character-at count))))

;; Calls PROCEDURE on the characters of the strings in order.
(define (string-for-each procedure first . others)
  (let ((count (%shortest 'string-for-each "a string" string? string-length (cons first others))))
    (%for-each-index (%at-index procedure string-ref first others) count)))

;; The least length among the sequences that follow the first argument of `who`.
(define (%shortest who expected sequence? length-of sequences)
  (let loop ((sequences sequences) (position 1) (least #f))
    (cond ((null? sequences) least)
          ((sequence? (car sequences))
           (let ((count (length-of (car sequences))))
             (loop (cdr sequences) (+ position 1) (if (and least (< least count)) least count))))
          (else (%wrong-argument who position expected (car sequences))))))

;; A procedure that applies `procedure` to the elements that the sequences have at an index.
(define (%at-index procedure element-of first others)
  (if (null? others)
      (lambda (index) (procedure (element-of first index)))
      (lambda (index)
        (apply procedure
               (element-of first index)
               (map (lambda (other) (element-of other index)) others)))))

(define (%map-indexes step count)
  (do ((index 0 (+ index 1))
       (results '() (cons (step index) results)))
      ((= index count) (reverse results))))

(define (%for-each-index step count)
  (do ((index 0 (+ index 1)))
      ((= index count))
    (step index)))
