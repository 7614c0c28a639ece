;;; What esh adds to the language.

(define-library (esh)
  (import (esh core))
  (include-library-declarations "srfi/151/exports.scm")
  (export
   ;; Syntax
   assert declare define* fluid-let lambda* receive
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
   ;; Generic functions
   add-method! define-accessor define-generic define-method generic-function-methods generic-function-name
   make-generic method method-specializers no-applicable-method no-next-method
   ;; Classes
   class-direct-supers class-name (rename type-of class-of) class-precedence-list class-slots define-class
   get-keyword initialize is-a? make make-class slot-bound? slot-definition-name slot-definition-options
   slot-exists? slot-ref slot-set! subtype? type-of
   <boolean> <bytevector> <c-pointer> <c-type> <char> <class> <complex> <condition> <fraction> <generic>
   <integer> <keyword> <list> <method> <null> <number> <object> <pair> <port> <procedure> <real> <string>
   <symbol> <top> <vector>
   ;; Metaobjects
   call-object class-metaobject class-parameters compute-ancestors invalidate-methods! lookup-method
   member-missing object-hash specialize-class
   ;; The collector
   collect-garbage ephemeron-broken? ephemeron-datum ephemeron-key ephemeron? gc-stats make-ephemeron
   make-weak-box reference-barrier weak-box-value weak-box?
   ;; Matching and formatting
   match match-lambda match-lambda* match-let match-let* match-letrec format
   ;; Compiling
   compile-file
   ;; Tools
   disassemble pp time trace untrace
   ;; Keywords
   keyword->symbol keyword?))
