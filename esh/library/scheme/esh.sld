;;; What esh adds to the language.

(define-library (esh)
  (import (esh core))
  (include-library-declarations "srfi/151/exports.scm")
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
   condition-ref make-condition unwind-protect
   ;; Accessors
   getter-with-setter setter
   ;; The collector
   collect-garbage ephemeron-broken? ephemeron-datum ephemeron-key ephemeron? gc-stats make-ephemeron
   make-weak-box reference-barrier weak-box-value weak-box?
   ;; Matching and formatting
   match match-lambda match-lambda* match-let match-let* match-letrec format
   ;; Keywords
   keyword?))
