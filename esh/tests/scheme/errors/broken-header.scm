(c-include "broken.h")
;status 70
;! broken.h:2:18: error: expected ')'
;! broken-header.scm:1:1
