;;; Motif, Xt and Xlib, as their headers declare them.

(define-library (esh motif headers)
  (import (esh c))
  (export (all-included))
  (begin
    (c-inline "#include <Xm/XmAll.h>
               #include <Xm/Protocols.h>"
              #:link ("Xm" "Xt" "X11"))))
