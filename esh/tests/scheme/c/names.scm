(include "../report.inc")
(c-include "shapes.h" #:link "./libshapes.so")

(show LIMIT RATIO GREETING BLUE SIZE_MAX (c-cast "intptr_t" NOTHING) vec2 (c-type "int (*[2])(const char *, ...)"))
;> 4294967295 0.25 "hello" 6 18446744073709551615 -1 #<c-type vec2> #<c-type int (*[2])(const char *, ...)>
(set! verbosity 4)
(set! (c-ref table 1) 21)
(show verbosity (read_verbosity) c:version (c-array->list table))
;> 4 4 3 (10 21 30)
(fails (set! version 4))
;> version: cannot store into const int
(fails (set! BLUE 4))
;> cannot set! BLUE: it is not defined here, and is not a variable in C
(fails (set! optind 4))
;> cannot set! optind: it is not defined here; to change libc's variable, write c:optind
(set! c:optind 4)
(show optind (procedure? never_defined) (eq? write c:write))
;> 4 #t #f
(fails (never_defined))
;> never_defined: no loaded library defines never_defined; name the one that does with #:link or -l
(show (TWICE 2))
;> 4
(fails (vfork))
;> vfork: Scheme cannot call what returns twice; use call/cc, guard or fork
(fails (c-type "struct absent *"))
;> c-type: in the type "struct absent *": struct absent is not a type in any imported header
(fails (c-type "int (*)(int"))
;> c-type: in the type "int (*)(int": ) is missing
(fails (c-sizeof "struct hidden"))
;> c-sizeof: the size of struct hidden is unknown
