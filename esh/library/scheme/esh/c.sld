;;; Importing C headers, and working with C data.

(define-library (esh c)
  (import (esh core))
  (export
   ;; Syntax
   c-case c-check c-include c-inline define-c-export
   ;; Types
   c-alignof c-offsetof c-sizeof c-type
   ;; Data
   c-address c-array c-array->list c-bytes c-cast c-copy c-length c-new c-ref c-string c-true?
   ;; Calls
   &out c-by-value c-callback
   ;; Lifetimes
   c-handle c-handle-ref c-own c-pin c-release c-unpin
   ;; C++
   c++->list c++-delete c++-dynamic-cast c++-for-each c++-include c++-inline c++-move c++-new c++-state
   c++-subclass c++-super))
