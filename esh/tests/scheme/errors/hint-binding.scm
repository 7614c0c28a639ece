(directory-files ".")
;! help: directory-files comes with (import (esh libc))
;status 70
