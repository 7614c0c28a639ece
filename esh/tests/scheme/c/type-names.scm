(include "../report.inc")

(show (c-sizeof "char[2 * (PATH_MAX + 1)]") (c-sizeof "short[0x10u][010]") (c-sizeof "long double complex")
      (c-alignof "__uint128_t") (c-type "int (*(*const [2])(char *name, int fds[2], ...))(void)"))
;> 8194 256 32 16 #<c-type int (*(*const [2])(char *, int *, ...))(void)>
(fails (c-type "char[UNHEARD_OF]"))
;> c-type: in the type "char[UNHEARD_OF]": an array's length must be a whole number, made of integer constants and + - * /
(fails (c-type "char[1 - 2]"))
;> c-type: in the type "char[1 - 2]": an array's length is out of range
(fails (c-type "char[1 / 0]"))
;> c-type: in the type "char[1 / 0]": an array's length must be a whole number, made of integer constants and + - * /
(fails (c-type "long[0x7fffffffffffffff]"))
;> c-type: in the type "long[0x7fffffffffffffff]": the array is too large
(fails (c-type "int (*)(int, void)"))
;> c-type: in the type "int (*)(int, void)": a parameter cannot be void
