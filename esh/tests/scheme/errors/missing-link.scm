(c-include "zlib.h" #:link "no-such-library")
;status 70
;! no-such-library
;! missing-link.scm:1:1
