;;; The names of SRFI 128.

(export
 ;; Comparators
 comparator? comparator-ordered? comparator-hashable? make-comparator make-pair-comparator
 make-list-comparator make-vector-comparator make-eq-comparator make-eqv-comparator make-equal-comparator
 comparator-type-test-predicate comparator-equality-predicate comparator-ordering-predicate
 comparator-hash-function comparator-test-type comparator-check-type comparator-hash
 ;; Hash functions
 boolean-hash char-hash char-ci-hash string-hash string-ci-hash symbol-hash number-hash hash-bound
 hash-salt
 ;; The default comparator
 make-default-comparator default-hash comparator-register-default!
 ;; Ready-made comparators
 default-comparator boolean-comparator real-comparator char-comparator char-ci-comparator string-comparator
 string-ci-comparator pair-comparator list-comparator vector-comparator eq-comparator eqv-comparator
 equal-comparator
 ;; Comparing
 =? <? >? <=? >=? comparator-if<=> comparator-max comparator-min comparator-max-in-list
 comparator-min-in-list)
