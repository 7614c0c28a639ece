;; Sources mean the same once their variables are shared. The header has a literal in Latin-1.
(include "../report.inc")
(c++-include "rewritten.hpp")
(set! width (+ width (up)))
(c++-inline "int later() { return 1000 * WIDTH + 100 * width + 10 * up() + down(); }")
(show (later) (unit))
;> 1319 181

;; One declaration may name functions with and without state.
(c++-inline "static int a(), b(), c(); static int a() { static int n; return ++n; } static int b() { return 7; }")
(c++-inline "static int c() { return a() + b(); }")
(a)
(show (c))
;> 9

;; What does not compile when it is rewritten is compiled as it is.
(c++-inline "namespace one { extern \"C\" { static int z = 1; } }
             namespace two { extern \"C\" { static int z = 2; } }
             int both() { return one::z++ + two::z++; }")
(c++-inline "int just_one() { return one::z++; }
             int unrelated() { return 7; }")
(both)
(show (both) (unrelated))
;> 5 7
(fails (just_one))
;> just_one: not imported: it would have a second copy of the variable z, which only the import that defines it can use
