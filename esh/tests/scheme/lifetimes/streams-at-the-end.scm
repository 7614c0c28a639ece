;; That libc lists a stream does not keep it from being destroyed at the end. That other code holds it does.
;stress 1000000
(c-inline "#include <stdio.h>
           #include <stdlib.h>
           static FILE *journal;
           static void sign(void) { printf(\"%d\\n\", fputc('A', journal)); }
           void sign_at_exit(FILE *file) { journal = file; atexit(sign); }")
(define (own-stream name stream close)
  (c-own stream (lambda (stream) (close stream) (display name) (newline) (flush-output-port))))
(define first (own-stream "first" (tmpfile) fclose))
(define pipe (own-stream "pipe" (popen "sleep 0.1; cat" "w") pclose))
(define unowned (popen "true" "r"))
(define held (own-stream "held" (tmpfile) fclose))
(define errors (own-stream "errors" (tmpfile) fclose))
(define last (own-stream "last" (tmpfile) fclose))
(sign_at_exit held)
(set! c:stderr errors)
(fputs "piped\n" pipe)
;> last
;> piped
;> pipe
;> first
;> 65
