//! The reader, expander and bytecode compiler of esh.
