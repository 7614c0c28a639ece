(deflateBound #f 1)
;! help: deflateBound comes with (c-include "zlib.h")
;status 70
;compiled: a program gives no hints about how to write it
