  __ix::id<$result> __ix_inherited_$index($parameters) $constness { $inherited }
  $head($parameters) $qualifiers override {
    if (!__ix_link.has($index)) return __ix_inherited_$index($forwarded);
    return __ix::upcall<$result, $copies, $noexcept>(__ix_link.target, $index$arguments);
  }
