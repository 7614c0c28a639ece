;;; The names of SRFI 133.

(export
 ;; Shared with R7RS
 list->vector make-vector string->vector vector vector? vector->list vector->string vector-append
 vector-copy vector-copy! vector-fill! vector-for-each vector-length vector-map vector-ref vector-set!
 ;; Building and changing
 vector-unfold vector-unfold-right vector-unfold! vector-unfold-right! vector-reverse-copy
 vector-reverse-copy! vector-reverse! vector-swap! vector-concatenate vector-append-subvectors
 reverse-list->vector reverse-vector->list
 ;; Iterating and searching
 vector-empty? vector= vector-fold vector-fold-right vector-map! vector-count vector-cumulate vector-index
 vector-index-right vector-skip vector-skip-right vector-binary-search vector-any vector-every
 vector-partition)
