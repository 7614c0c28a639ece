(c-include "keeper.h" #:link "./libkeeper.so")

(call_on_thread (lambda (n) n))
;status 70
;! callbacks run only on the thread that made them
