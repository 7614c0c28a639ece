;; An R7RS program sees only what it imports.
(import (scheme base) (scheme write) (prefix (tally) t:) (only (esh libc) strlen))

(t:tally! 1)
(t:twice 10)
(write (list t:total (t:crc32 0 "hello" 5) (strlen "four")))
;> (21 907060870 4)
(getpid)
;status 70
;! unbound variable: getpid
