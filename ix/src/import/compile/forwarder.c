#line 1 "<wrapper $number>"
__attribute__((flatten)) static __typeof__($result) __ix_call_$number($parameters) { return ({ $call; }); }
void *__ix_locate_$number(void) { return (void *)__ix_call_$number; }
