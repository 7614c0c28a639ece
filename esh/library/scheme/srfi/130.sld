;;; SRFI 130: strings by cursor. A cursor is an index, since indexing takes constant time.

(define-library (srfi 130)
  (import (scheme base) (scheme char) (esh core) (esh private arguments))
  (include-library-declarations "130/exports.scm")
  (include "130/cursors.scm"
           "130/building.scm"
           "130/searching.scm"))
