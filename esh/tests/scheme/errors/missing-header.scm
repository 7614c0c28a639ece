
(c-include "no/such/header.h")
;status 70
;! no/such/header.h
;! missing-header.scm:2:1
