(string-append "error: " (strerror ENOENT))
;! help: this is a pointer to C's text; c-string copies that to a string
;status 70
