(deflateBound #f 1)
;! help: deflateBound comes with (c-include "zlib.h")
;status 70
