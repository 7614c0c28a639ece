;; What is compiled at first use shares the variables of its header, which are constructed and destroyed once.
(include "../report.inc")
(c++-include "header-state.hpp")
(raise_all)
;> constructed
(show (sum 0.5) (sum 0) (detail::text))
;> 6.5 7 "\n#define level twice\n!"
(c++-inline "#include \"header-state.hpp\"
             int later() { return level++ + twice(10); }")
(show (later) level)
;> 23 4
;> destroyed
