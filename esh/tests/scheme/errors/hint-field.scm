(.tm_yaer (c-new "struct tm"))
;! help: did you mean .tm_year?
;status 70
