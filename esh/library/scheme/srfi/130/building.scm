;;; Making strings from characters, from other strings, and from their parts.

(define (reverse-list->string characters) (list->string (reverse characters)))

(define (string-tabulate character-at count)
  (check-count 'string-tabulate 1 count)
  (let ((result (make-string count)))
    (%for-each-index (lambda (index) (string-set! result index (character-at index))) count)
    result))

;; Calls `finish` with the characters, the latest first, and the final string.
(define (unfold-characters stop? mapper successor seed make-final finish)
  (do ((characters '() (cons (mapper seed) characters))
       (seed seed (successor seed)))
      ((stop? seed) (finish characters (make-final seed)))))

(define/optional (string-unfold stop? mapper successor seed (base "") (make-final (lambda (seed) "")))
  (unfold-characters stop? mapper successor seed make-final
                     (lambda (characters final)
                       (string-append base (reverse-list->string characters) final))))

(define/optional (string-unfold-right stop? mapper successor seed (base "") (make-final (lambda (seed) "")))
  (unfold-characters stop? mapper successor seed make-final
                     (lambda (characters final) (string-append final (list->string characters) base))))

;;; Joining.

(define (join who texts before between after)
  (check-list who 0 texts)
  (let ((port (open-output-string)))
    (do ((rest texts (cdr rest)))
        ((null? rest) (get-output-string port))
      (unless (string? (car rest))
        (%wrong-argument who 0 "a list of strings" texts))
      (write-string (if (eq? rest texts) before between) port)
      (write-string (car rest) port)
      (when (null? (cdr rest))
        (write-string after port)))))

(define/optional (string-join texts (delimiter " ") (grammar 'infix))
  (check-string 'string-join 1 delimiter)
  (unless (memq grammar '(infix strict-infix prefix suffix))
    (%wrong-argument 'string-join 2 "infix, strict-infix, prefix or suffix" grammar))
  (when (and (eq? grammar 'strict-infix) (null? texts))
    (%wrong-argument 'string-join 0 "a list that is not empty" texts))
  (join 'string-join texts
        (if (eq? grammar 'prefix) delimiter "")
        delimiter
        (if (eq? grammar 'suffix) delimiter "")))

(define (string-concatenate texts) (join 'string-concatenate texts "" "" ""))

(define/optional (string-concatenate-reverse texts (final "")
                                             (end (check-string 'string-concatenate-reverse 1 final)))
  (check-list 'string-concatenate-reverse 0 texts)
  (join 'string-concatenate-reverse (reverse (cons (substring final 0 end) texts)) "" "" ""))

;;; Parts.

;; How many characters are left without `count` of them.
(define (count-besides who text count)
  (let ((all (check-string who 0 text)))
    (unless (and (exact-integer? count) (<= 0 count all))
      (%wrong-argument who 1 (string-append "a count from 0 to " (number->string all)) count))
    (- all count)))

(define (string-take text count) (count-besides 'string-take text count) (substring text 0 count))
(define (string-drop text count) (count-besides 'string-drop text count) (string-copy text count))
(define (string-take-right text count) (string-copy text (count-besides 'string-take-right text count)))
(define (string-drop-right text count) (substring text 0 (count-besides 'string-drop-right text count)))

(define/range (string-pad text width (padding #\space)) (start end check-string 0 text)
  (check-count 'string-pad 1 width)
  (let ((kept (min width (- end start))))
    (string-append (make-string (- width kept) padding) (substring text (- end kept) end))))

(define/range (string-pad-right text width (padding #\space)) (start end check-string 0 text)
  (check-count 'string-pad-right 1 width)
  (let ((kept (min width (- end start))))
    (string-append (substring text start (+ start kept)) (make-string (- width kept) padding))))

(define/range (string-reverse text) (start end check-string 0 text)
  (reverse-list->string (string->list text start end)))

(define/range (string-replicate text from to) (start end check-string 0 text)
  (unless (and (exact-integer? from) (exact-integer? to) (<= from to))
    (error "string-replicate: expected two integers in order, got" from to))
  (when (and (= start end) (< from to))
    (error "string-replicate: there is nothing to repeat"))
  (string-tabulate (lambda (index) (string-ref text (+ start (modulo (+ from index) (- end start)))))
                   (- to from)))

(define/range (string-replace text insertion from to) (start end check-string 1 insertion)
  (check-range 'string-replace from to (check-string 'string-replace 0 text))
  (string-append (substring text 0 from) (substring insertion start end) (string-copy text to)))

;;; Folding.

(define/range (string-fold combine seed text) (start end check-string 2 text)
  (do ((index start (+ index 1))
       (seed seed (combine (string-ref text index) seed)))
      ((= index end) seed)))

(define/range (string-fold-right combine seed text) (start end check-string 2 text)
  (do ((index (- end 1) (- index 1))
       (seed seed (combine (string-ref text index) seed)))
      ((< index start) seed)))

(define/range (string-filter accept? text) (start end check-string 1 text)
  (reverse-list->string
   (string-fold (lambda (character kept) (if (accept? character) (cons character kept) kept))
                '() text start end)))

(define/range (string-remove reject? text) (start end check-string 1 text)
  (string-filter (negate reject?) text start end))
