//! The C allocation functions, on the heap of esh-gc.
