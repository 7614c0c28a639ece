(write 1 "hi" 2)
;! help: this write is Scheme's; the C function is c:write
;status 70
