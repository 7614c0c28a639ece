;; An error in a callback flushes a stream that the callback names, and leaves the object whose method has called it.
;status 70
(c++-inline "#include <cstdio>
             #include <fstream>
             #include <functional>
             #include <iostream>
             void greet(int, std::ostream &out) { out << \"buffered\\n\"; }
             struct Loop { void run(std::function<void()> step) { step(); } ~Loop() { std::puts(\"loop\"); } };")
(define out (c-new std::ofstream "/dev/stdout" std::ios_base::app))
(define loop (c-new Loop))
(define (main)
  (greet 1 out)
  (.run loop (lambda () (greet 2 out) (error "the end")))
  (greet 3 out))
(main)
;> buffered
;> buffered
