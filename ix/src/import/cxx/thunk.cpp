extern "C" $result $symbol($parameters) {
  try { $body } catch (...) { __ix::fail(); }
  return __ix::id<$result>();
}
