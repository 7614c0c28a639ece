(c-inline "enum colour { RED, GREEN = 5 };
           struct shape { enum colour fill, line; char name[8]; const char *note, *lost; struct { int x, y; } corner;
                          union { short sides[2]; }; unsigned flag : 3; struct shape *next; };")
(define (show object)
  (let ((port (open-output-string)))
    (write object port)
    (display (regexp-replace "0x[0-9a-f]{6,}" (get-output-string port) "@"))
    (newline)))
(define shape (c-new "struct shape" #:fill GREEN #:line 2 #:name "box" #:note "a \"b\"" #:flag 6))
(set! (.lost shape) (c-cast "char *" 8))
(set! (.next shape) shape)
(show shape)
(show (c-array "double" '(1 2.5)))
(show (c-array "int" 17))
(show (c-cast "struct shape *" 16))
(show (c-cast "struct shape *" -8))
(display (c-cast "char *" 8))
(newline)

;; Text that runs into a page which cannot be read.
(define pages (c-cast "char *" (mmap #f 8192 (bitwise-ior PROT_READ PROT_WRITE) (bitwise-ior MAP_PRIVATE MAP_ANONYMOUS) -1 0)))
(memset pages 65 4096)
(mprotect (c-address pages 4096) 4096 PROT_NONE)
(show (c-address pages 4090))
(set! (c-ref pages 4095) 0)
(show (c-address pages 4090))
;> #<struct shape * @ fill: GREEN line: 2 name: "box" note: "a \"b\"" lost: 0x8 corner: {x: 0 y: 0} sides: [0 0] flag: 6 next: @>
;> #<double[2] @ [1.0 2.5]>
;> #<int[17] @ [0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 ...]>
;> #<struct shape * 0x10 unreadable>
;> #<struct shape * @ unreadable>
;> #<char * 0x8 unreadable>
;> #<char * @ unreadable>
;> #<char * @ "AAAAA">
