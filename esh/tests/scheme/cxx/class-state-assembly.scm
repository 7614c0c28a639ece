;; A class that is imported again keeps the variables that its methods reach by their symbols.
(include "../report.inc")
(define-syntax twice
  (syntax-rules ()
    ((_ text class variable)
     (begin (c++-inline text) (.go (c-new class)) (c++-inline text) (.go (c-new class)) (show variable)))))
(twice "static int calls; __attribute__((used)) void count_call() { ++calls; }
        #define CALL(symbol) asm volatile(\"sub $128, %%rsp\\n\\tcall\\t\" symbol \"@PLT; add $128, %%rsp\" ::: \"rax\", \"rdx\", \"memory\")
        struct Caller { void go() { CALL(\"_Z10count_callv\"); } };"
       Caller calls)
;> 2
(twice "static int labels; extern \"C\" void count_label() { ++labels; } void labeled() asm(\"count_label\");
        struct Labeler { void go() { labeled(); } };"
       Labeler labels)
;> 2
(twice "static int jumps; extern \"C\" void count_jump() { ++jumps; }
        asm(\".text; jumper: jmp count_jump@PLT\"); extern \"C\" void jumper();
        struct Jumper { void go() { jumper(); } };"
       Jumper jumps)
;> 2
(twice "int adds;
        struct Adder { void go() { asm volatile(\"movq adds@GOTPCREL(%%rip), %%rax; incl (%%rax)\" ::: \"rax\", \"memory\"); } };"
       Adder adds)
;> 2

;; A static variable that assembly names cannot be shared, so the class is a new one.
(twice "__attribute__((used)) static int own;
        struct Owner { void go() { asm volatile(\"incl _ZL3own(%%rip)\" ::: \"memory\"); } };"
       Owner own)
;> 2
