  __ix::id_<$result> __ix_inherited_$index($parameters) $constness { $inherited }
  $head($parameters) $qualifiers override {
    if (!__ix_link.has_($index)) return __ix_inherited_$index($forwarded);
    return __ix::upcall_<$result, $copies, $noexcept>(__ix_link.target_, $index$arguments);
  }
