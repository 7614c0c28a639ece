;;; tinyxml2, with a visitor written in Scheme that prints a document as an outline.

(c++-include "tinyxml2.h")

(define (attributes first)
  (if first
      (cons (cons (c-string (.Name first)) (c-string (.Value first))) (attributes (.Next first)))
      '()))

;; A visitor's state is its depth.
(define (line visitor . parts)
  (display (make-string (* 2 (c++-state visitor)) #\space))
  (for-each display parts)
  (newline))

(define Outline
  (c++-subclass tinyxml2::XMLVisitor
    ((VisitEnter self element first-attribute)
     (line self (.Name element) " " (attributes first-attribute))
     (set! (c++-state self) (+ (c++-state self) 1))
     #t)
    ((VisitExit self node)
     (set! (c++-state self) (- (c++-state self) 1))
     #t)
    ((Visit self node)
     (when (.ToText node) (line self (.Value node)))
     #t)))

(define document (c-new tinyxml2::XMLDocument))
(.Parse document "<menu><dish price='4'>soup</dish><!-- more to come --></menu>")

(define dish (.InsertNewChildElement (.RootElement document) "dish"))
(.SetAttribute dish "price" 6.5)
(.SetAttribute dish "hot" #f)
(.SetText dish "salad")

(.Accept document (c-new Outline #:state 0))
(define-values (status price) (.QueryDoubleAttribute dish "price" &out))
(display (if (= status tinyxml2::XML_SUCCESS) price "no price"))
(newline)
