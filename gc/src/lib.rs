//! A conservative, non-moving garbage collector.
//!
//! A [`Collector`] is an independent set of heaps, and each thread allocates from it through an [`Allocator`].
//! Allocation never collects: the client polls [`Collector::wants_collection`], collects at a point of its
//! choosing, and shows its roots to the [`Marker`]. The [`manual`] heaps lie beside the collected ones, so
//! that a full collection can see what C keeps in `malloc` blocks.
//!
//! ```
//! use esh_gc::{Allocator, Collector, Config, Depth, Format};
//!
//! let collector = Collector::new(Config::default());
//! let mut allocator = Allocator::new(collector.clone());
//! let kept = allocator.allocate(Format::Conservative, 24).unwrap().as_ptr() as usize;
//! let lost = allocator.allocate(Format::Conservative, 24).unwrap().as_ptr() as usize;
//!
//! // SAFETY: This is the only allocator, and only `kept` is used as an object afterwards.
//! unsafe { collector.collect(&mut [&mut allocator], Depth::Ordinary, |marker| marker.mark_address(kept)) };
//!
//! assert!(collector.extent(kept).is_some());
//! assert!(collector.extent(lost).is_none());
//! ```

#![warn(missing_docs)]

mod allocator;
mod barrier;
mod block;
mod c_memory;
mod cell;
mod collector;
mod config;
mod fork;
mod heap;
mod kernel;
mod limit;
pub mod manual;
mod mapped_vec;
mod mapping;
mod marking;
mod pacing;
mod page_heap;
mod page_table;
mod platform;
mod size_class;
mod space;
mod spares;
mod verifier;
mod world;

pub use allocator::{Allocator, FastPath};
pub use barrier::{BARRIER_ALIGNMENT, CARD_DIRTY, CARD_SHIFT, write_barrier, write_barrier_range};
pub use c_memory::{Unlisting, is_readable};
pub use collector::{Collector, Statistics};
pub use config::{Config, Depth, Format, Tagging};
pub use heap::{HeapId, TraceFunction, Tracing};
pub use marking::{Marker, Parts, Whole};
pub use platform::with_registers_on_stack;
pub use verifier::Violation;
pub use world::{RegisteredStack, register_stack};
