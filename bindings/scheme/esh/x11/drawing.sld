;;; Drawing in a window, with its color, line width and font. Coordinates are rounded to pixels.

(define-library (esh x11 drawing)
  (import (scheme base) (esh) (esh c) (esh x11 headers) (esh x11 window))
  (export clear-window draw-ellipse draw-line draw-rectangle draw-text fill-ellipse fill-rectangle)
  (begin
    ;; Xlib takes an int, and the protocol would cut that to 16 bits.
    (define (coordinate number)
      (c-ref (c-new "short" (exact (round number)))))

    (define (draw request window numbers . others)
      (apply request (x-display) (.id window) (.gc window) (append (map coordinate numbers) others))
      (if #f #f))

    (define (clear-window window)
      (XClearWindow (x-display) (.id window))
      (if #f #f))

    (define (draw-line window x1 y1 x2 y2)
      (draw XDrawLine window (list x1 y1 x2 y2)))

    (define (draw-rectangle window x y width height)
      (draw XDrawRectangle window (list x y width height)))

    (define (fill-rectangle window x y width height)
      (draw XFillRectangle window (list x y width height)))

    ;; In 64ths of a degree.
    (define full-turn (* 360 64))

    (define (draw-ellipse window x y width height)
      (draw XDrawArc window (list x y width height 0 full-turn)))

    (define (fill-ellipse window x y width height)
      (draw XFillArc window (list x y width height 0 full-turn)))

    ;; Fonts in Latin-1 and in ISO 10646 are both indexed by code point, as far as 16 bits go.
    (define (draw-text window x y text)
      (define (glyph character)
        (let ((code (min (char->integer character) #xffff)))
          (c-new XChar2b (quotient code 256) (remainder code 256))))
      (draw XDrawString16 window (list x y) (map glyph (string->list text)) (string-length text)))))
