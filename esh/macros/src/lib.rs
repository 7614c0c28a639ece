//! The attribute that declares a primitive of esh.
