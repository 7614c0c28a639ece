extern __typeof__($name) __ix_own_$number __attribute__((alias("$symbol"), visibility("hidden")));
__attribute__(($attribute)) static void __ix_hook_$number(int __ix_0, char **__ix_1, char **__ix_2) {
  void *volatile __ix_bound = (void *)$name;
  if (__ix_bound == (void *)__ix_own_$number) ((void (*)(int, char **, char **))__ix_bound)(__ix_0, __ix_1, __ix_2);
}
