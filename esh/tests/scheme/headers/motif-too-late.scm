(c-include "X11/Intrinsic.h")
(XtToolkitInitialize)
(c-include "Xm/PushB.h")
(XmStringCreateLocalized "late")
;! replaces parts of libXt.so.6, which is in use already
;status 70
