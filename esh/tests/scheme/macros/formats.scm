(include "../report.inc")

(printf "%-3d|%5.1f|%s|%c|%lu|%*d|%%|%Lg\n" -1 2.5 "a" #\b (- (expt 2 64) 1) 2 7 (c-by-value (c-new "long double" 1)))
;> -1 |  2.5|a|b|18446744073709551615| 7|%|1
(printf "%2$s %1$d\n" 1 "two")
;> two 1
(fails (printf "%d" (expt 2 31)))
;> printf: argument 2: expected int, from -2147483648 to 2147483647, for %d, got 2147483648
(fails (printf "%s" 5))
;> printf: argument 2: expected a string or a pointer to bytes for %s, got 5
(fails (snprintf #f 0 "%.2f" 1))
;> snprintf: argument 4: expected an inexact real for %.2f, got 1
(fails (printf "%d %ld" 1))
;> printf: there is no argument for %ld
(fails (printf "%d" 1 2))
;> printf: the format has no conversion for 2
(fails (printf "%n" (c-new "int")))
;> printf: %n is refused, since it writes through an argument; use the result instead
(fails (printf "100%"))
;> printf: % is not a conversion; write %% for a percent sign

(define number (c-new "long"))
(define word (c-array "char" 4))
(show (sscanf "12 skip ab]" "%ld %*s %3[]a-z]" number word) (c-ref number) (c-string word))
;> 2 12 "ab]"
(fails (sscanf "1" "%d" 1))
;> sscanf: argument 3: expected a pointer to int for %d, got 1
(fails (sscanf "text" "%4s" (bytevector 0 0 0 0)))
;> sscanf: argument 3: expected room for char[5] for %4s, got #u8(0 0 0 0)
