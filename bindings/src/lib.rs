//! System headers, imported for esh when it is built.
