(include "../report.inc")
(c-include "exotic.h" #:link "./libexotic.so")

(define name (c-new "wchar_t[8]" "né"))
(wcscat name "😀")
(show (wcslen "né😀") (utf16_length "né😀") (c-string name) (c-string name 4) (c-string (c-array "char16_t" "né😀")))
;> 3 4 "né😀" "n" "né😀"
(fails (wcslen "a\x0;b"))
;> wcslen: argument 1 (__s): a C string cannot have a NUL inside: "a\x0;b"
(fails (c-new "wchar_t[2]" "ab"))
;> c-new: there is no room in wchar_t[2] for "ab"
(fails (c-string (c-array "char16_t" '(#xd800 0))))
;> c-string: the text is not Unicode; use c-array->list to get its units
(fails (frexp 1.0 "text"))
;> frexp: argument 2 (__exponent): expected int *, got "text"
