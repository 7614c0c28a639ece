;;; A Motif form that takes an order, and prints it.

(import (esh motif))

(define shell (make-application "Order" #:title "Order"))
(define column (make-widget xmRowColumnWidgetClass shell "column"
                            #:marginWidth 12 #:marginHeight 12 #:spacing 6))

(make-widget xmLabelWidgetClass column "prompt" #:labelString "Who is the coffee for?")
(define name (make-widget xmTextFieldWidgetClass column "name" #:columns 22 #:background "white"))
(define cups (make-widget xmScaleWidgetClass column "cups"
                          #:orientation 'horizontal #:minimum 1 #:maximum 5 #:value 1 #:showValue #t))
(define milk (make-widget xmToggleButtonWidgetClass column "milk" #:labelString "With milk"))
(define order (make-widget xmPushButtonWidgetClass column "order" #:labelString "Order" #:sensitive #f))

(on name 'valueChanged
    (lambda (widget details)
      (set! (.sensitive order) (not (equal? (.value name) "")))
      (set! (.labelString order) (format "Order for ~a" (.value name)))))

(on order 'activate
    (lambda (widget details)
      (format #t "~a cup~:p ~:[without~;with~] milk for ~a~%" (.value cups) (.set milk) (.value name))
      (close-window shell)))

(event-loop)
