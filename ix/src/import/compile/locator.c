#line 1 "<wrapper $number>"
#undef $name
void *__ix_locate_$number(void) { return (void *)&$name; }
