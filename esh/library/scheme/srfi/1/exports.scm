;;; The names of SRFI 1.

(export
 ;; Shared with R7RS
 append assoc assq assv cons for-each length list list-copy list-ref make-list map member memq memv null?
 pair? reverse set-car! set-cdr! car cdr caar cadr cdar cddr caaar caadr cadar caddr cdaar cdadr cddar
 cdddr caaaar caaadr caadar caaddr cadaar cadadr caddar cadddr cdaaar cdaadr cdadar cdaddr cddaar cddadr
 cdddar cddddr
 ;; Structure
 xcons cons* list-tabulate circular-list iota proper-list? circular-list? dotted-list? not-pair?
 null-list? list= first second third fourth fifth sixth seventh eighth ninth tenth car+cdr take drop
 take-right drop-right take! drop-right! split-at split-at! last last-pair length+ concatenate append!
 concatenate! reverse! append-reverse append-reverse! zip unzip1 unzip2 unzip3 unzip4 unzip5
 ;; Folding and mapping
 count fold fold-right pair-fold pair-fold-right reduce reduce-right unfold unfold-right append-map
 append-map! map! map-in-order pair-for-each filter-map
 ;; Filtering and searching
 filter partition remove filter! partition! remove! find find-tail any every list-index take-while
 drop-while take-while! span break span! break! delete delete! delete-duplicates delete-duplicates!
 alist-cons alist-copy alist-delete alist-delete!
 ;; Sets
 lset<= lset= lset-adjoin lset-union lset-union! lset-intersection lset-intersection! lset-difference
 lset-difference! lset-xor lset-xor! lset-diff+intersection lset-diff+intersection!)
