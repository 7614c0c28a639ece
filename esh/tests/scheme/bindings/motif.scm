(import (esh motif))
(include "../report.inc")

(define shell (make-application "Test" #:title "A title"))
(define form (make-widget xmFormWidgetClass shell "form"))
(define button (make-widget xmPushButtonGadgetClass form "button" #:labelString "é\ntwo" #:leftAttachment 'attach_form
                            #:leftOffset -3 #:activateCallback (lambda (widget details) (show 'first))))
(define text (make-widget xmTextWidgetClass form "text" #:value "é" #:rows 3 #:editMode 'multi_line_edit
                          #:topAttachment XmATTACH_WIDGET #:topWidget button #:background "#ff8000"))
(define choices (make-widget XmCreateScrolledList form "choices" #:items '("a" "b")))

(set! (.width button) 90)
(show (.width button) (.labelString button) (= (.leftAttachment button) XmATTACH_FORM) (.leftOffset button) (.title shell))
;> 90 "é\ntwo" #t -3 "A title"
(show (.value text) (.rows text) (.editable text) (eqv? (.topWidget text) button) (number->string (.background text) 16))
;> "é" 3 #t #t "ff8000"
(XmListAddItem choices (XmStringCreateLocalized "c") 0)
(show (.items choices) (.selectedItems choices) (length (.children form)))
;> ("a" "b" "c") () 3

(fails (.colour button))
;> this kind of widget has no resource colour
(fails (set! (.width button) 70000))
;> width: expected a value of type HorizontalDimension, got 70000
(fails (set! (.alignment button) 'sideways))
;> alignment: expected a value of type Alignment, got "sideways"

(fails (make-widget xmLabelWidgetClass #f "orphan"))
;> Xt: XtCreateWidget "orphan" requires non-NULL parent

(on button 'activate (lambda (widget details) (error "second" (= (.reason details) XmCR_ACTIVATE))))
(collect-garbage)
(after 0 (lambda () (XtCallCallbacks button XmNactivateCallback (c-new XmAnyCallbackStruct XmCR_ACTIVATE))))
(fails (event-loop))
;> first
;> second #t
(after 0 (lambda () (close-window shell)))
(event-loop)
(fails (.width button))
;> XtClass: argument 1: this struct _WidgetRec * has been released
