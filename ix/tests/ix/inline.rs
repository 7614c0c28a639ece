//! Inline functions and `c-inline`.
