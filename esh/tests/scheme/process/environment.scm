;; Environment variables are read when they are asked for.
(include "../report.inc")

(setenv "ESH_TEST_VARIABLE" "λ=1" 1)
(show (get-environment-variable "ESH_TEST_VARIABLE") (assoc "ESH_TEST_VARIABLE" (get-environment-variables)))
;> "λ=1" ("ESH_TEST_VARIABLE" . "λ=1")
(show (map get-environment-variable '("ESH_TEST_ABSENT" "" "a\x0;b")))
;> (#f #f #f)
(setenv "ESH_TEST_VARIABLE" (bytevector 255 0) 1)
(fails (get-environment-variable "ESH_TEST_VARIABLE"))
;> get-environment-variable: invalid UTF-8 in the variable ESH_TEST_VARIABLE
