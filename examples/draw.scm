;;; A drawing program. Drag to draw, press 1 to 4 for a color, c to clear and q to quit.

(import (esh x11))

(define window (make-window #:title "Draw" #:width 320 #:height 200 #:line-width 4))
(define colors '(("1" . "black") ("2" . "firebrick") ("3" . "forest green") ("4" . "royal blue")))

;; Each is a color and two points, the latest first. The pen is where a drag has got to.
(define lines '())
(define pen #f)

(define (paint line)
  (fluid-let (((.color window) (car line)))
    (apply draw-line window (cdr line))))

(define (repaint)
  (clear-window window)
  (draw-text window 8 16 "Drag to draw. 1-4: color, c: clear, q: quit")
  (for-each paint (reverse lines)))

(define (position event)
  (list (.x event) (.y event)))

(on window 'expose (lambda (event) (when (zero? (.count event)) (repaint))))
(on window 'button-press (lambda (event) (set! pen (position event))))
(on window 'button-release (lambda (event) (set! pen #f)))

(on window 'motion
    (lambda (event)
      (when pen
        (set! lines (cons `(,(.color window) ,@pen ,@(position event)) lines))
        (set! pen (position event))
        (paint (car lines)))))

(on window 'key-press
    (lambda (event)
      (match (event-key event)
        ("q" (close-window window))
        ("c" (set! lines '()) (repaint))
        (key (cond ((assoc key colors) => (lambda (choice) (set! (.color window) (cdr choice)))))))))

(event-loop)
(for-each (lambda (line) (write line) (newline)) (reverse lines))
