;;; Making lists, telling their kinds apart, and taking them apart by position.
;;;
;;; Here and in the other files, a procedure that may reuse its argument's pairs does so only where that
;;; saves work. Elsewhere it is the procedure that does not.

(define (xcons rest first) (cons first rest))

(define (cons* first . rest)
  (if (null? rest)
      first
      (let ((backwards (reverse (cons first rest))))
        (append-reverse! (cdr backwards) (car backwards)))))

;; make-list comes first, since it refuses a count that memory cannot hold.
(define (list-tabulate count element-at)
  (check-count 'list-tabulate 0 count)
  (let ((result (make-list count)))
    (do ((rest result (cdr rest))
         (index 0 (+ index 1)))
        ((null? rest) result)
      (set-car! rest (element-at index)))))

(define/optional (iota count (start 0) (step 1))
  (check-count 'iota 0 count)
  (list-tabulate count (lambda (index) (if (= index 0) start (+ start (* index step))))))

(define (circular-list . items)
  (when (pair? items)
    (set-cdr! (last-pair items) items))
  items)

;;; Predicates.

;; What follows the last pair, or some pair if there is no last one.
(define (end-of items)
  (let loop ((fast items) (slow items))
    (cond ((not (pair? fast)) fast)
          ((not (pair? (cdr fast))) (cdr fast))
          ((eq? (cddr fast) (cdr slow)) fast)
          (else (loop (cddr fast) (cdr slow))))))

(define (check-finite who position items)
  (when (circular-list? items)
    (%wrong-argument who position "a list that ends" items)))

(define proper-list? list?)
(define (circular-list? object) (pair? (end-of object)))
(define (dotted-list? object) (not (or (list? object) (circular-list? object))))
(define (not-pair? object) (not (pair? object)))
(define (null-list? items) (ended? 'null-list? 0 items items))

;; Whether `rest`, a tail of the argument `items`, is empty. A walk that may stop early checks as it goes.
(define (ended? who position items rest)
  (cond ((pair? rest) #f)
        ((null? rest) #t)
        (else (%wrong-argument who position "a list" items))))

(define (list= same? . lists)
  (for-each (lambda (items position) (check-list 'list= position items)) lists (iota (length lists) 1))
  (chain? (lambda (lefts rights)
            (or (eq? lefts rights)
                (and (= (length lefts) (length rights))
                     (every same? lefts rights))))
          lists))

;; Whether each two neighbours are related.
(define (chain? related? items)
  (or (null? items)
      (and (every related? items (cdr items)) #t)))

;;; Selectors.

(define (too-short who items count)
  (%wrong-argument who 0 (string-append "a list of length " (number->string count) " or more") items))

(define (tail-after who items count)
  (check-count who 1 count)
  (do ((rest items (if (pair? rest) (cdr rest) (too-short who items count)))
       (remaining count (- remaining 1)))
      ((= remaining 0) rest)))

(define (ordinal who items count)
  (let loop ((rest items) (remaining count))
    (cond ((not (pair? rest)) (too-short who items count))
          ((= remaining 1) (car rest))
          (else (loop (cdr rest) (- remaining 1))))))

(define (first items) (ordinal 'first items 1))
(define (second items) (ordinal 'second items 2))
(define (third items) (ordinal 'third items 3))
(define (fourth items) (ordinal 'fourth items 4))
(define (fifth items) (ordinal 'fifth items 5))
(define (sixth items) (ordinal 'sixth items 6))
(define (seventh items) (ordinal 'seventh items 7))
(define (eighth items) (ordinal 'eighth items 8))
(define (ninth items) (ordinal 'ninth items 9))
(define (tenth items) (ordinal 'tenth items 10))
(define (car+cdr pair) (values (car pair) (cdr pair)))

(define (copy-front items count)
  (let ((result (make-list count)))
    (do ((from items (cdr from))
         (to result (cdr to)))
        ((null? to) result)
      (set-car! to (car from)))))

(define (take items count)
  (tail-after 'take items count)
  (copy-front items count))

(define (drop items count) (tail-after 'drop items count))

(define (split-at items count)
  (let ((back (tail-after 'split-at items count)))
    (values (copy-front items count) back)))

;; How many pairs come before the last `count`.
(define (count-before who items count)
  (check-finite who 0 items)
  (do ((rest (tail-after who items count) (cdr rest))
       (before 0 (+ before 1)))
      ((not (pair? rest)) before)))

(define (take-right items count) (drop items (count-before 'take-right items count)))
(define (drop-right items count) (copy-front items (count-before 'drop-right items count)))

(define (take! items count)
  (tail-after 'take! items count)
  (cond ((= count 0) '())
        (else (set-cdr! (drop items (- count 1)) '())
              items)))

(define (drop-right! items count) (take! items (count-before 'drop-right! items count)))

(define (split-at! items count)
  (let ((back (tail-after 'split-at! items count)))
    (values (take! items count) back)))

(define (last-pair items) (drop items (count-before 'last-pair items 1)))
(define (last items) (car (drop items (count-before 'last items 1))))

;;; Whole lists.

(define (length+ items)
  (cond ((list? items) (length items))
        ((circular-list? items) #f)
        (else (%wrong-argument 'length+ 0 "a list" items))))

(define (concatenate lists)
  (check-list 'concatenate 0 lists)
  (reduce-right append '() lists))

(define (append! . lists) (concatenate! lists))

(define (concatenate! lists)
  (check-list 'concatenate! 0 lists)
  (reduce-right (lambda (front back)
                  (check-list 'append! 0 front)
                  (cond ((null? front) back)
                        (else (set-cdr! (last-pair front) back)
                              front)))
                '()
                lists))

(define (append-reverse items tail)
  (check-list 'append-reverse 0 items)
  (fold cons tail items))

(define (append-reverse! items tail)
  (check-list 'append-reverse! 0 items)
  (let loop ((items items) (tail tail))
    (if (null? items)
        tail
        (let ((rest (cdr items)))
          (set-cdr! items tail)
          (loop rest items)))))

(define (reverse! items)
  (check-list 'reverse! 0 items)
  (append-reverse! items '()))

(define (zip items . others) (apply map list items others))
(define (unzip1 rows) (map first rows))
(define (unzip2 rows) (unzip rows first second))
(define (unzip3 rows) (unzip rows first second third))
(define (unzip4 rows) (unzip rows first second third fourth))
(define (unzip5 rows) (unzip rows first second third fourth fifth))

(define (unzip rows . selectors)
  (apply values (map (lambda (select) (map select rows)) selectors)))
