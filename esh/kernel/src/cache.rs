//! One thread's recent lookups. An entry holds for the kernel's epoch in which it was made, so a change to any
//! method reaches all threads with one store, and a hit takes no lock.

use std::any::Any;
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering;

use crate::{Kernel, Selector, TypeIndex};

/// Enough for the operations of a few dozen hot types, in 8 KB.
const ENTRIES: usize = 256;

#[derive(Clone, Copy)]
struct Entry {
    /// Zero is no epoch.
    epoch: u64,
    selector: u64,
    index: TypeIndex,
    /// The address of the method, or zero if there is none.
    method: usize,
}

/// A direct-mapped cache in front of [`Kernel::method`]. Keep one for each thread.
pub struct Cache([Cell<Entry>; ENTRIES]);

impl Cache {
    /// An empty cache.
    pub const fn new() -> Self {
        Self(
            [const { Cell::new(Entry { epoch: 0, selector: 0, index: TypeIndex::ROOT, method: 0 }) };
                ENTRIES],
        )
    }

    /// What [`Kernel::method`] gives.
    #[inline]
    pub fn method<'a, M: Any>(
        &self,
        kernel: &'a Kernel,
        index: TypeIndex,
        selector: Selector<M>,
    ) -> Option<&'a M> {
        let cell = &self.0[(index.0 as usize + (selector.number as usize).wrapping_mul(37)) % ENTRIES];
        let (entry, epoch) = (cell.get(), kernel.epoch.load(Ordering::Acquire));
        if (entry.epoch, entry.selector, entry.index) != (epoch, selector.number, index) {
            return fill(cell, epoch, kernel, index, selector);
        }
        // SAFETY: the epoch is this kernel's alone and the selector's methods are `M`s, so this came from a `&'a M`.
        unsafe { ptr::with_exposed_provenance::<M>(entry.method).as_ref() }
    }
}

#[cold]
fn fill<'a, M: Any>(
    cell: &Cell<Entry>,
    epoch: u64,
    kernel: &'a Kernel,
    index: TypeIndex,
    selector: Selector<M>,
) -> Option<&'a M> {
    let found = kernel.method(index, selector);
    let method = found.map_or(0, |method| ptr::from_ref(method).expose_provenance());
    cell.set(Entry { epoch, selector: selector.number, index, method });
    found
}

impl Default for Cache {
    fn default() -> Self {
        Self::new()
    }
}
