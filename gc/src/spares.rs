//! A few mappings that have been given up, kept for the next heap that needs one of the same shape. Mapping memory and
//! faulting it in is most of what a short-lived collector costs.
//!
//! Nothing here locks or calls `malloc`.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::mapping::Mapping;

/// More would serve more threads that make collectors at once, and keep more memory when none does.
const SLOT_COUNT: usize = 4;

/// Each slot is empty, or the start of a mapping, which then holds itself and a note.
pub(crate) struct Spares([AtomicUsize; SLOT_COUNT]);

impl Spares {
    pub const fn new() -> Self {
        Self([const { AtomicUsize::new(0) }; SLOT_COUNT])
    }

    /// Keeps `mapping`, which must have room for a few words at its start, or else unmaps it.
    pub fn keep(&self, mapping: Mapping, note: u64) {
        let (start, place) = (mapping.start, mapping.start as *mut (Mapping, u64));
        // SAFETY: Nothing else uses the mapping, and its start is aligned.
        unsafe { place.write((mapping, note)) };
        if !self.0.iter().any(|slot| slot.compare_exchange(0, start, Release, Relaxed).is_ok()) {
            // SAFETY: It was just written, and no slot has it.
            drop(unsafe { place.read() });
        }
    }

    /// A mapping with stale content, and the note that it was kept with.
    pub fn take(&self) -> Option<(Mapping, u64)> {
        let start = self.0.iter().map(|slot| slot.swap(0, Acquire)).find(|&start| start != 0)?;
        // SAFETY: `keep` wrote this, and the swap has given it to this thread alone.
        Some(unsafe { (start as *const (Mapping, u64)).read() })
    }
}
