;;; Plots a Bessel function of libm with Cairo: `esh plot.scm plot.png`.

(c-include "cairo.h")

(define width 480)
(define height 240)
(define surface (c-own (cairo_image_surface_create CAIRO_FORMAT_RGB24 width height) cairo_surface_destroy))
(define canvas (c-own (cairo_create surface) cairo_destroy surface))

(define (plot function red green blue)
  (do ((column 0 (+ column 1))) ((> column width))
    (cairo_line_to canvas column (* height (- 0.65 (* 0.6 (function (/ column 20)))))))
  (cairo_set_source_rgb canvas red green blue)
  (cairo_stroke canvas))

(cairo_set_source_rgb canvas 1 1 1)
(cairo_paint canvas)
(plot (lambda (x) 0) 0.6 0.6 0.6)
(plot j0 0.8 0.1 0.1)
(plot j1 0.1 0.3 0.8)

(let ((status (cairo_surface_write_to_png surface (cadr (command-line)))))
  (assert (= status CAIRO_STATUS_SUCCESS) (c-string (cairo_status_to_string status))))
