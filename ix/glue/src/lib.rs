//! Typed descriptors of a C header, and the file that holds them.
