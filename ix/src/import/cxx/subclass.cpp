namespace {
struct $name final : __ix::id_<$base> {
  using __ix_base = $base;
  __ix::link_ __ix_link;
  template <class... __ix_A> explicit $name(__ix_A &&...__ix_a) : __ix_base(static_cast<__ix_A &&>(__ix_a)...) {}
  // The memory is the collector's.
  static void operator delete(void *) {}
$overrides};
}
