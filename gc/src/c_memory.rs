//! C's memory as the roots of a full collection, and whether it can be seen at all.

use crate::marking::Marker;
use crate::{manual, platform};

/// Proof that all of C's references can be read. It is held from before marking until marking is complete.
pub(crate) struct CMemory(());

impl CMemory {
    /// Gives `None` when a full collection is not possible now.
    pub fn open() -> Option<Self> {
        (manual::replaces_malloc() && platform::is_only_thread()).then_some(Self(()))
    }

    /// Marks what C refers to, and returns the size of its static data and thread-locals.
    pub fn scan(&self, marker: &mut Marker) -> u64 {
        let mut static_bytes = 0;
        platform::for_each_static_range(&mut |addresses| {
            static_bytes += addresses.len() as u64;
            // SAFETY: The loader mapped the range, and no other thread exists to unload it.
            unsafe { marker.trace_from(addresses) };
        });
        platform::hidden_words().for_each(|word| marker.mark_conservative(word));
        // SAFETY: This is the only thread, live cells are readable, and tracing does not call `malloc`.
        unsafe { manual::SCANNED.for_each_live_cell(|addresses| marker.trace_from(addresses)) };
        static_bytes
    }
}
