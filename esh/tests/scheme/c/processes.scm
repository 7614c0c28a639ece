;; Buffered output is written once, and in order, around a child process.
(display "before ")
(system "echo child")
;> before child
(display "once ")
(define child (fork))
(when (= child 0)
  (collect-garbage)
  (puts "forked")
  (exit 0))
(waitpid child #f 0)
(display "after")
;> once forked
;> after
