;;; Step 2: the hot spot in C, with nothing else changed. Step 3 is `eshc 2-c.scm -o mandelbrot`.

(c-inline "
int escape_time(double x0, double y0, int limit) {
    int count = 0;
    for (double x = 0, y = 0; count < limit && x * x + y * y <= 4; count++) {
        double next = x * x - y * y + x0;
        y = 2 * x * y + y0;
        x = next;
    }
    return count;
}")

(define escape-time escape_time)

(include "picture.scm")
