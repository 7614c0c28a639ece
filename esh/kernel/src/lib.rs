//! The parts of esh's object system that need no interpreter: dispatch, and closures that C can call.
//!
//! A [`Kernel`] maps a type and a [`Selector`] to a method, which is any Rust value. It knows nothing of the
//! objects themselves, so they need no header. A type that has no method of its own asks its [`Metaobject`], and
//! then its ancestors.
//!
//! ```
//! use esh_kernel::{Cache, Kernel, Selector};
//!
//! let kernel = Kernel::new("anything");
//! let shape = kernel.make_type("shape", None);
//! let square = kernel.make_subtype("square", &[shape], None);
//!
//! let corners: Selector<fn() -> u32> = Selector::new();
//! kernel.define(shape, corners, || 0);
//! let cache = Cache::new();
//! assert_eq!(cache.method(&kernel, square, corners).map(|method| method()), Some(0));
//!
//! kernel.define(square, corners, || 4);
//! assert_eq!(cache.method(&kernel, square, corners).map(|method| method()), Some(4));
//! ```
//!
//! A [`Closure`] gives a Rust closure the address of a C function, out of [`Trampolines`].

mod ancestry;
mod cache;
mod closure;
mod kernel;
mod metaobject;
mod selector;
mod trampoline;
mod x86_64;

pub use cache::Cache;
pub use closure::{Bound, Closure, Scalar, Signature};
pub use kernel::{Kernel, Type, TypeIndex};
pub use metaobject::{Metaobject, Request};
pub use selector::Selector;
pub use trampoline::Trampolines;
