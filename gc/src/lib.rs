//! A conservative, non-moving garbage collector.
