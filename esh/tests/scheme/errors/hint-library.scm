(import (scheme base))
(getpid)
;! help: getpid comes with (import (esh libc))
;status 70
