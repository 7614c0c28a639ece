#if $condition
void __ix_probe_$number(void) {
  typedef __typeof__($subject) __ix_type;
  (void)($subject);
  const int __ix_is_one_expression = __builtin_choose_expr(1, 1, $subject);
  static const long double __ix_real = ($subject);
  static const double __ix_excess = __ix_real ? (__ix_real - (double)__ix_real) / (double)__ix_real : 0;
  static const unsigned long __ix_bits = (unsigned long)($subject);
}
#endif
