;;; Draws the Mandelbrot set with whichever `escape-time` is defined.

(do ((y -1.0 (+ y 0.25))) ((> y 1))
  (do ((x -2.0 (+ x 0.0625))) ((> x 0.5))
    (write-char (if (= (escape-time x y 10000) 10000) #\# #\-)))
  (newline))
