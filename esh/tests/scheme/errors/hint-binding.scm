(directory-files ".")
;! help: directory-files comes with (import (esh libc))
;status 70
;compiled: a program gives no hints about how to write it
