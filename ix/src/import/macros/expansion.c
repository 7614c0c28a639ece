#ifdef $name
const char *__ix_expansion_$number[] = { $texts };
#endif
