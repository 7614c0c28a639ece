;; In a turn too, an owner outlasts the older ones that use it: by a callback, by a pointer, or as a stream's buffer.
;stress 1000000
(c-inline "#include <stdio.h>
           #include <stdlib.h>
           struct job { void (*on_close)(void); char *name; };
           struct job *new_job(void) { return calloc(1, sizeof(struct job)); }
           void close_job(struct job *job) { if (job->on_close) job->on_close(); if (job->name) puts(job->name); free(job); }
           static void nothing(void) {}
           void add_handler(void) { atexit(nothing); }")
(define (own-text text)
  (c-own (strdup text) (lambda (pointer) (format #t "freed ~a~%" (c-string pointer)) (memset pointer 0 1) (free pointer))))
(define named (c-own (new_job) close_job))
(add_handler)
(define name (c-own (strdup "name") free))
(set! (.name named) name)
(define hooked (c-own (new_job) close_job))
(define note (own-text "note"))
(set! (.on_close hooked) (lambda () (puts note)))
(define stream (c-own (fdopen (dup 1) "w") (lambda (stream) (fputs "trailer\n" stream) (fclose stream))))
(define buffer (c-own (malloc 4096) free))
(setvbuf stream buffer _IOFBF 4096)
(c:exit 0)
;> trailer
;> note
;> freed note
;> name
