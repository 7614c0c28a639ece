;;; Every built-in definition. Programs cannot import this library; the public ones export from it.
;;;
;;; A name that is not defined here is a special form or a primitive. A procedure that is never
;;; assigned costs nothing until it is used, while every other form runs each time esh starts.

(define-library (esh core)
  (include "syntax.scm"
           "promises.scm"
           "control.scm"
           "lists.scm"
           "sequences.scm"
           "ports.scm"))
