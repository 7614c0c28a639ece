;; What a callback can come to outlasts the exit handlers that came after it, and goes before C's earlier ones.
;stress 1000000
(include "announced.inc")
(c-inline "#include <stdio.h>
           #include <stdlib.h>
           static void (*hook)(void);
           static void take_down(void) { puts(\"library\"); }
           static void call_hook(int status, void *unused) { hook(); }
           void set_up(void) { atexit(take_down); }
           void hook_end(void (*function)(void)) { hook = function; on_exit(call_hook, 0); }
           void register_directly(void (*function)(void)) { atexit(function); }")
(define (say text) (display text) (newline))
(define oldest (own "oldest"))
(set_up)
(register_directly (lambda () (use for-handler) (say "handler")))
(define for-handler (own "for the handler"))
(define for-hook (own "for the hook"))
(hook_end (lambda () (use for-hook) (use oldest) (say "hook")))
(define for-signal (own "for the signal"))
(signal SIGUSR1 (lambda (number) (use for-signal)))
(collect-garbage)
;> for the signal
;> hook
;> handler
;> for the hook
;> for the handler
;> library
;> oldest
