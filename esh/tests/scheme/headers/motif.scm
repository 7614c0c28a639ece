;; Motif replaces symbols of Xt, so it must be loaded first, whichever header comes first and whatever
;; other C is called between them.
(c-include "X11/Intrinsic.h")
(c-include "X11/StringDefs.h")
(c-include "zlib.h")
(assert (< 0 (getpid)))
(assert (= (crc32 0 "" 0) 0))
(assert (= (XStringToKeysym "a") 97))
(c-include "Xm/PushB.h")
(define context (c-new XtAppContext))
(define shell (XtVaAppInitialize context "Demo" #f 0 (c-new "int" 0) #f #f #f))
(define button (XtVaCreateManagedWidget "press" xmPushButtonWidgetClass shell XmNwidth 90 #f))
(XtAddCallback button XmNactivateCallback
               (lambda (widget data event) (display (c-handle-ref data)))
               (c-handle '(pressed once)))
(XtRealizeWidget shell)
(collect-garbage)
(XtCallCallbacks button XmNactivateCallback #f)
;> (pressed once)
