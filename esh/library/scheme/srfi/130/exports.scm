;;; The names of SRFI 130.

(export
 ;; Cursors
 string-cursor? string-cursor-start string-cursor-end string-cursor-next string-cursor-prev
 string-cursor-forward string-cursor-back string-cursor=? string-cursor<? string-cursor>? string-cursor<=?
 string-cursor>=? string-cursor-diff string-cursor->index string-index->cursor string-ref/cursor
 string-copy/cursors string->list/cursors string->vector/cursors string-for-each-cursor substring/cursors
 ;; Building
 reverse-list->string string-tabulate string-unfold string-unfold-right string-join string-take
 string-drop string-take-right string-drop-right string-pad string-pad-right string-reverse
 string-concatenate string-concatenate-reverse string-fold string-fold-right string-replicate
 string-replace string-filter string-remove
 ;; Searching
 string-null? string-every string-any string-count string-trim string-trim-right string-trim-both
 string-prefix-length string-suffix-length string-prefix? string-suffix? string-index string-index-right
 string-skip string-skip-right string-contains string-contains-right string-split)
