extern "C" $result $symbol($parameters) {
  try { $body } catch (...) { __ix::fail_(); }
  return __ix::id_<$result>();
}
