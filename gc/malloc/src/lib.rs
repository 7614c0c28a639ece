//! The C allocation functions, on the heap of esh-gc.
//!
//! An executable that names this crate replaces `malloc` for the whole process, the C library and loaded
//! libraries included. Full collections then see the references that C keeps in its blocks, which are freed
//! only by `free` unless a collector [asks otherwise](esh_gc::Config::collects_malloc). Rust's own allocations
//! should go to [`Unscanned`], or they would be roots too.
//!
//! ```
//! #[global_allocator]
//! static ALLOCATOR: esh_malloc::Unscanned = esh_malloc::Unscanned;
//!
//! let boxed = Box::new(1);
//! assert!(esh_gc::manual::UNSCANNED.contains(&raw const *boxed as usize));
//! ```

#![warn(missing_docs)]

mod functions;
mod platform;
mod statistics;
mod trim;
mod unscanned;

pub use functions::fail;
pub use unscanned::Unscanned;
