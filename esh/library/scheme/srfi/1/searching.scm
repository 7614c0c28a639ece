;;; Filtering, searching and deleting. A search may be given a circular list, and stops when it can.

(define (filter accept? items)
  (check-list 'filter 1 items)
  (let loop ((rest items) (kept '()))
    (cond ((not (pair? rest)) (reverse kept))
          ((accept? (car rest)) (loop (cdr rest) (cons (car rest) kept)))
          (else (loop (cdr rest) kept)))))

(define (negate accept?)
  (lambda (item) (not (accept? item))))

(define (remove reject? items)
  (check-list 'remove 1 items)
  (filter (negate reject?) items))

(define (partition accept? items)
  (check-list 'partition 1 items)
  (let loop ((rest items) (in '()) (out '()))
    (cond ((not (pair? rest)) (values (reverse in) (reverse out)))
          ((accept? (car rest)) (loop (cdr rest) (cons (car rest) in) out))
          (else (loop (cdr rest) in (cons (car rest) out))))))

(define filter! filter)
(define remove! remove)
(define partition! partition)

;;; Searching.

;; The first tail whose element is accepted, or the empty list.
(define (seek who accept? items)
  (let loop ((rest items))
    (if (or (ended? who 1 items rest) (accept? (car rest)))
        rest
        (loop (cdr rest)))))

(define (find accept? items)
  (let ((rest (seek 'find accept? items)))
    (and (pair? rest) (car rest))))

(define (find-tail accept? items)
  (let ((rest (seek 'find-tail accept? items)))
    (and (pair? rest) rest)))

(define (drop-while accept? items) (seek 'drop-while (negate accept?) items))

(define (divide who accept? items)
  (let loop ((rest items) (front '()))
    (if (or (ended? who 1 items rest) (not (accept? (car rest))))
        (values (reverse front) rest)
        (loop (cdr rest) (cons (car rest) front)))))

(define (span accept? items) (divide 'span accept? items))
(define (break reject? items) (divide 'break (negate reject?) items))

(define (take-while accept? items)
  (let-values (((front back) (divide 'take-while accept? items)))
    front))

(define take-while! take-while)
(define span! span)
(define break! break)

(define (some-ended? who lists tails)
  (let loop ((lists lists) (tails tails) (position 1))
    (and (pair? tails)
         (or (ended? who position (car lists) (car tails))
             (loop (cdr lists) (cdr tails) (+ position 1))))))

;; Defines `any` or `every`, which join their tests by `or` or `and`. The last test is a tail call.
(define-syntax define-quantifier
  (syntax-rules ()
    ((_ name join)
     (define name
       (case-lambda
         ((test items)
          (let loop ((rest items))
            (cond ((ended? 'name 1 items rest) (join))
                  ((null? (cdr rest)) (test (car rest)))
                  (else (join (test (car rest)) (loop (cdr rest)))))))
         ((test items . others)
          (let ((lists (cons items others)))
            (let loop ((tails lists))
              (if (some-ended? 'name lists tails)
                  (join)
                  (let ((row (map car tails)) (next (map cdr tails)))
                    (if (memq '() next)
                        (apply test row)
                        (join (apply test row) (loop next)))))))))))))

(define-quantifier any or)
(define-quantifier every and)

(define (list-index accept? items . others)
  (let ((lists (cons items others)))
    (let loop ((tails lists) (index 0))
      (cond ((some-ended? 'list-index lists tails) #f)
            ((apply accept? (map car tails)) index)
            (else (loop (map cdr tails) (+ index 1)))))))

;;; Deleting.

(define/optional (delete object items (same? equal?))
  (check-list 'delete 1 items)
  (remove (lambda (item) (same? object item)) items))

(define/optional (delete-duplicates items (same? equal?))
  (check-list 'delete-duplicates 0 items)
  (let ((set (make-set same? '() (length items))))
    (filter (lambda (item) (set-adjoin! set item)) items)))

(define delete! delete)
(define delete-duplicates! delete-duplicates)

;;; Association lists.

(define (alist-cons key value entries) (cons (cons key value) entries))

(define (alist-copy entries)
  (check-list 'alist-copy 0 entries)
  (map (lambda (entry) (if (pair? entry) (cons (car entry) (cdr entry)) entry)) entries))

(define/optional (alist-delete key entries (same? equal?))
  (check-list 'alist-delete 1 entries)
  (remove (lambda (entry) (same? key (car entry))) entries))

(define alist-delete! alist-delete)
