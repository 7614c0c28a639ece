;; At the end each owner is destroyed once, the latest first, and after an exit handler that can come to it. A child
;; destroys only its own.
;status 3
;stress 1000000
(define (own name . parent)
  (apply c-own (malloc 8) (lambda (pointer) (display name) (newline) (free pointer)) parent))
(define first (own "first"))
(define second (list (own "second") (own "child of the first" first)))
(define (fill) (memset first 0 8))
(do ((i 0 (+ i 1))) ((= i 30000)) (fill))

(define needed (own "needed"))
(define (say-goodbye) (memset needed 0 8) (display "goodbye") (newline))
(define parent (getpid))
(atexit (lambda () (when (= parent (getpid)) (say-goodbye))))
(define pinned (c-pin (own "pinned")))

(define child (fork))
(define of-child (and (= child 0) (own "made in the child")))
(when (= child 0) (exit 0))
(waitpid child #f 0)
(display "last form")
(newline)
(exit 3)
;> made in the child
;> last form
;> child of the first
;> second
;> first
;> goodbye
;> needed
