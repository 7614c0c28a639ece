//! The built-in Scheme libraries of esh, compiled to bytecode.
