namespace {
struct $name final : __ix::id<$base> {
  using __ix_base = $base;
  __ix::link __ix_link;
  template <class... A> explicit $name(A &&...arguments) : __ix_base(static_cast<A &&>(arguments)...) {}
  // The memory is the collector's.
  static void operator delete(void *) {}
$overrides};
}
