;;; The procedures on lists that call procedures.
;;;
;;; Results are gathered backwards and reversed into fresh pairs. So no list is too long for the stack, and
;;; a continuation that comes back into `map` leaves the lists that it gave earlier as they were.

;; A list of the results of PROCEDURE on the elements of the lists, up to the end of the shortest.
(define map
  (case-lambda
    ((procedure items)
     (%check-lists 'map items)
     (let loop ((items items) (results '()))
       (if (pair? items)
           (let ((result (procedure (car items))))
             (loop (cdr items) (cons result results)))
           (reverse results))))
    ((procedure lefts rights)
     (%check-lists 'map lefts rights)
     (let loop ((lefts lefts) (rights rights) (results '()))
       (if (and (pair? lefts) (pair? rights))
           (let ((result (procedure (car lefts) (car rights))))
             (loop (cdr lefts) (cdr rights) (cons result results)))
           (reverse results))))
    ((procedure first . others)
     (apply %check-lists 'map first others)
     (let loop ((lists (cons first others)) (results '()))
       (if (%all-pairs? lists)
           (let ((result (apply procedure (map car lists))))
             (loop (map cdr lists) (cons result results)))
           (reverse results))))))

;; Calls PROCEDURE on the elements of the lists in order, for its effects.
(define for-each
  (case-lambda
    ((procedure items)
     (%check-lists 'for-each items)
     (do ((items items (cdr items)))
         ((not (pair? items)))
       (procedure (car items))))
    ((procedure lefts rights)
     (%check-lists 'for-each lefts rights)
     (do ((lefts lefts (cdr lefts))
          (rights rights (cdr rights)))
         ((not (and (pair? lefts) (pair? rights))))
       (procedure (car lefts) (car rights))))
    ((procedure first . others)
     (apply %check-lists 'for-each first others)
     (do ((lists (cons first others) (map cdr lists)))
         ((not (%all-pairs? lists)))
       (apply procedure (map car lists))))))

(define (%all-pairs? objects)
  (or (null? objects)
      (and (pair? (car objects))
           (%all-pairs? (cdr objects)))))

;; The first tail of ITEMS that starts with OBJECT, or #f. By default it compares with equal?.
(define member
  (case-lambda
    ((object items) (%member object items))
    ((object items same?)
     (%check-lists 'member items)
     (let loop ((items items))
       (cond ((not (pair? items)) #f)
             ((same? object (car items)) items)
             (else (loop (cdr items))))))))

;; The first pair of ENTRIES whose car is KEY, or #f. By default it compares with equal?.
(define assoc
  (case-lambda
    ((key entries) (%assoc key entries))
    ((key entries same?)
     (%check-lists 'assoc entries)
     (let loop ((rest entries))
       (cond ((not (pair? rest)) #f)
             ((not (pair? (car rest))) (%wrong-argument 'assoc 1 "a list of pairs" entries))
             ((same? key (caar rest)) (car rest))
             (else (loop (cdr rest))))))))
