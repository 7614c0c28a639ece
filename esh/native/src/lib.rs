//! The Cranelift back end of esh.
