//! The bindings that `ix --rust` prints.
