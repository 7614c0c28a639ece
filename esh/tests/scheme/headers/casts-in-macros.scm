;; `(t)` before an operator is a cast if the argument is a type, and an operand if it is a value.
(include "../report.inc")
(c-inline "
#include <stdint.h>
#include <string.h>
struct pair { int first, second; };
#define PLUS(t, x) ((t)+x)
#define MINUS(t, x) ((t)-(x))
#define SCALED(t, x, y) ((t)+x*y)
#define PRODUCT(a, t, x) (a*(t)-x)
#define STAR(t, p) ((t)*p)
#define AMPERSAND(t, x) ((t)&x)
#define SECOND(t, p) ((t)(p)->second)
#define FLIPPED(t, x) ((t)~x)
#define MOST(t) ((t)-1)
#define STEPPED(t, x) ({ int y = (x); (t)++y; })
#define BOTH(t, u, x) ((t)-x + (u)-x)
#define SKIP(text, count) (*(text) ? (text)+(count) : 0)
#define TAIL(s) strlen((s)+1)
#define BEFORE(s, n) ((s)-(n))
#define LOW(s) (*(s)&15)
#define IS_SIGNED(t) ((t)-1 < 0)
#define FENCED_TAIL(s) ({ __asm__(\"\"); strlen((s)+1) + strlen(s)*10; })
#define MANY(a, b, c, d, e) ((a)-1 + (b)-1 + (c)-1 + (d)-1 + (e)-1)
#define FENCED(t, x) ({ __asm__(\"\"); (t)+x; })
#define FENCED_FIRST(t, x) ({ __asm__(\"\"); *((t)+x); })
#define FENCED_SIZE(t) ({ __asm__(\"\"); sizeof(t); })")
(show (PLUS (c-type "unsigned char") 257) (PLUS uint8_t 257) (PLUS 1 257) (MINUS uint8_t 1) (MINUS 5 1))
;> 1 1 258 255 4
(show (SCALED uint8_t 257 300) (SCALED 1 257 300) (PRODUCT 2 uint8_t 1) (PRODUCT 2 5 1))
;> 300 77101 510 9
(define number (c-new "int" 258))
(show (STAR uint8_t number) (STAR 6 7) (eqv? (AMPERSAND "char *" number) number) (AMPERSAND 6 3))
;> 2 42 #t 2
(show (SECOND uint8_t (c-new "struct pair" 1 259)) (FLIPPED uint8_t 1) (MOST "uint16_t") (MOST 3) (STEPPED uint8_t 255))
;> 3 254 65535 2 0
(show (BOTH uint8_t uint16_t 1) (BOTH uint8_t 5 1) (BOTH 5 uint8_t 1) (BOTH 5 5 1) (MANY uint8_t 1 1 1 uint8_t))
;> 65790 259 259 8 510
(fails (MANY uint8_t uint8_t uint8_t uint8_t uint8_t))
;> MANY: it cannot take types for all of these arguments at once

;; A string is a type only where text makes no sense, and is refused where it could be either.
(show (c-string (PLUS "text" 1)) (c-string (SKIP "long" 1)) (c-string (PLUS (c-cast "char *" "long") 1)) (c-string (BEFORE "text" -2)))
;> "ext" "ong" "ong" "xt"
(show (TAIL "one") (LOW "int") (FENCED_TAIL "int") (IS_SIGNED "int") (IS_SIGNED "unsigned") (STAR "uint8_t" number))
;> 2 9 32 1 0 2
(fails (PLUS "unsigned char" 1))
;> PLUS: argument 1 may be text or name a type: for the type, pass (c-type "unsigned char"); for text, pass (c-cast "char *" STRING)
(fails (MINUS "long" 1))
;> MINUS: argument 1 may be text or name a type: for the type, pass (c-type "long"); for text, pass (c-cast "char *" STRING)

(show (FENCED 1 2) (FENCED_FIRST "text" 1) (FENCED_FIRST (c-cast "char *" "long") 1))
;> 3 101 111
(fails (FENCED "long" 1))
;> FENCED: argument 1 may be text or name a type: this macro is compiled, so it takes no type; for text, pass (c-cast "char *" STRING)
(fails (FENCED (c-type "int") 2))
;> FENCED: expected a value, since this macro is compiled, as argument 1, got #<c-type int>
(fails (FENCED_SIZE "int"))
;> FENCED_SIZE: argument 1 may be text or name a type: this macro is compiled, so it takes no type; for text, pass (c-cast "char *" STRING)
