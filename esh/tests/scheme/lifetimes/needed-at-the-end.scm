;; At the end, an owner that only a variable holds outlasts C's, a thread's and a destructor's use of it.
;stress 1000000
(import (srfi 18))
(c-inline "#include <stdio.h>
           #include <stdlib.h>
           struct entry { char *text; };
           static struct entry *entry;
           static void say(void) { puts(entry->text); }
           void say_at_exit(char *text) { (entry = malloc(sizeof *entry))->text = text; atexit(say); }
           struct node { struct ring *ring; };
           struct ring { struct node *node; };
           struct ring *new_ring(void) {
             struct ring *ring = malloc(sizeof *ring);
             (ring->node = malloc(sizeof *ring->node))->ring = ring;
             return ring;
           }")
(define (announcing name) (lambda (pointer) (display name) (newline) (free pointer)))

(define text (c-own (strdup "from C") (announcing "text")))
(say_at_exit text)

(define buffer (c-own (malloc 8) (announcing "buffer")))
(thread-start! (make-thread (lambda () (let wait () (thread-sleep! 100) (memset buffer 0 8) (wait)))))

(define (own-ring) (c-own (new_ring) (announcing "ring")))
(define ring (own-ring))
(define job (c-own (malloc 8) (lambda (pointer) (display (c-string note)) (newline) (free pointer))))
(define note (c-own (strdup "job") (announcing "note")))
(define vain (c-own (malloc 8) (lambda (pointer) (memset vain 0 8) ((announcing "vain") pointer))))
;> job
;> ring
;> note
;> vain
;> from C
