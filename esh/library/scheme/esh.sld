;;; What esh adds to the language.

(define-library (esh)
  (import (esh core))
  (export
   ;; Syntax
   assert define* fluid-let lambda* receive
   ;; Macros that are procedures
   bound-identifier=? datum->syntax free-identifier=? generate-temporaries identifier-syntax identifier?
   make-variable-transformer quasisyntax syntax syntax->datum syntax-case syntax-violation unsyntax
   unsyntax-splicing with-syntax
   ;; Conditions and restarts
   bound-restarts condition->plist condition/report-string find-restart invoke-restart restart/effector
   restart/name restart? retry store-value use-value with-restart with-simple-restart write-restart-report
   ;; Accessors
   getter-with-setter setter
   ;; The collector
   collect-garbage ephemeron-broken? ephemeron-datum ephemeron-key ephemeron? gc-stats make-ephemeron
   make-weak-box reference-barrier weak-box-value weak-box?
   ;; Bits
   arithmetic-shift bit-count bitwise-and bitwise-ior bitwise-not bitwise-xor integer-length
   ;; Keywords
   keyword?))
