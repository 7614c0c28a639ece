;;; Xlib, as its headers declare it.

(define-library (esh x11 headers)
  (import (esh c))
  (export (all-included))
  (begin
    (c-inline "#include <X11/Xatom.h>
               #include <X11/Xlib.h>
               #include <X11/Xutil.h>
               #include <X11/cursorfont.h>
               #include <X11/keysym.h>"
              #:link "X11")))
