(import (no such library))
;status 70
;! (no such library)
;! missing-library.scm:1:9
