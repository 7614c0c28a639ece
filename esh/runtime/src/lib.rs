//! The values, interpreter, primitives and C calls of esh.
