;; A macro computes with all 64 bits of a long double, and only what it gives to Scheme is rounded.
(include "../report.inc")
(c-inline "
#include <float.h>
#include <math.h>
#include <stdio.h>
struct sum { long double total; };
static long double third(void) { return 1.0L / 3; }
static int is_third(long double x) { return x == third(); }
#define TINY_PART(x) (((x) + 0x1p-60L) - (x))
#define TENTH_ERROR(x) (0.1L - (x))
#define ROUND_TRIP(type, n) ((type)(long double)(n))
#define THROUGH_HUGE(x) ((x) * 1e4000L / 1e4000L)
#define IS_SUBNORMAL(x) (fpclassify(LDBL_MIN / (x)) == FP_SUBNORMAL)
#define ADD(sum, x) ((sum)->total += (x))
#define EXCESS(sum, x) ((sum)->total - (x))
#define CALLS() (is_third(1 / 3.0L) + 2 * is_third(third()) + 4 * is_third(1 / 3.0))
#define PRINT(text, x) sprintf(text, \"%.19Lf\", (x) / 3.0L)
#define ORDER(x) ((x) < 1 + 0x1p-63L ? -1 : (x) > 1.0L)")
(show (= (TINY_PART 1) (expt 2. -60)) (< -5.6e-18 (TENTH_ERROR 0.1) -5.5e-18) (THROUGH_HUGE 2))
;> #t #t 2.0
(show (ROUND_TRIP "unsigned long" 18446744073709551615) (ROUND_TRIP "long" -9223372036854775807))
;> 18446744073709551615 -9223372036854775807
(fails (ROUND_TRIP "long" 9223372036854775808))
;> ROUND_TRIP: long cannot hold 9.223372036854776e18
(show (IS_SUBNORMAL 1) (IS_SUBNORMAL 2) (CALLS) (ORDER 1) (ORDER 2) (ORDER +nan.0))
;> 0 1 3 -1 1 0
(define sum (c-new "struct sum" 1e18))
(ADD sum 0.5)
(show (EXCESS sum 1e18))
;> 0.5
(define text (c-array "char" 32))
(PRINT text 1)
(show (c-string text))
;> "0.3333333333333333333"

;; So it does with a constant that it names, of its own header or of one that it does not include.
(c-inline "
static const long double TENTH = 0.1L, BELOW_ONE = 1 - 0x1p-64L, SMALL = -1e-307L, LARGE = 1e308L;
#define KEPT() ((TENTH == 0.1L) + (BELOW_ONE == 1 - 0x1p-64L) + (SMALL == -1e-307L) + (LARGE == 1e308L))
#define IS_PI(x) (M_PIl == (x) * 3.141592653589793238462643383279502884L)
#define FENCED(x) ({ __asm__(\"\"); TENTH == (x) / 10.0L && 1 + LDBL_EPSILON > (x); })")
(show (KEPT) (IS_PI 1) (FENCED 1) TENTH BELOW_ONE)
;> 4 1 1 0.1 1.0
