;;; The names of SRFI 158.

(export
 ;; Sources
 generator circular-generator make-iota-generator make-range-generator make-coroutine-generator
 list->generator vector->generator reverse-vector->generator string->generator bytevector->generator
 make-for-each-generator make-unfold-generator
 ;; Operations
 gcons* gappend gflatten ggroup gmerge gmap gcombine gfilter gremove gstate-filter gtake gdrop gtake-while
 gdrop-while gdelete gdelete-neighbor-dups gindex gselect
 ;; Consumers
 generator->list generator->reverse-list generator->vector generator->vector! generator->string
 generator-fold generator-for-each generator-map->list generator-find generator-count generator-any
 generator-every generator-unfold
 ;; Accumulators
 make-accumulator count-accumulator list-accumulator reverse-list-accumulator vector-accumulator
 reverse-vector-accumulator string-accumulator bytevector-accumulator sum-accumulator product-accumulator
 vector-accumulator! bytevector-accumulator!)
