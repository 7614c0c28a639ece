#!/bin/sh
# Things to type.
set -e

esh -p '(strerror ENOENT)'
esh -p '(frexp 8.0 &out)'
esh -p '(.pw_name (getpwuid 0))'
esh -p '(receive (status system) (uname &out) (.sysname system))'
esh -i zlib.h -p '(crc32 0 "hello" 5)'
esh -i gmp.h -p '(let ((n (c-new mpz_t))) (mpz_init n) (mpz_fac_ui n 25) (mpz_get_str #f 10 n))'
esh -p '(c-inline "int ones(long n) { return __builtin_popcountl(n); }") (ones 255)'
esh -p '(import (esh shell)) (run/lines (pipe (seq 20) (grep 7)))'
esh -p '(import (esh sqlite)) (sqlite-value (sqlite-open ":memory:") "select ? * 7" 6)'
echo 'one 2 three 45' | esh -p '(map car (regexp-match-all "\\d+" (read-line)))'
