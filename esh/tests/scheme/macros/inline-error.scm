(c-inline "int fine;\nint wrong(void) { return missing; }\nchar *home(void) { return getenv(\"HOME\"); }")
;status 70
;! c-inline:2:26: error: use of undeclared identifier 'missing'
;! c-inline:3:27: error:
;! 'getenv'
