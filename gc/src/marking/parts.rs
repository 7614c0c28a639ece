//! Objects that `malloc` blocks of their own point back at, as the nodes of a `std::map` do at the map.
//!
//! Every `malloc` block is a root, so such a *whole* would never be found dead. The blocks that it is the first to lead
//! to, its *parts*, can be set aside, and are then traced only if something reaches them. A whole that is not reached
//! still keeps all that it and its parts refer to, but for itself. So no other object dies sooner, and nothing is freed here.

use std::ops::Range;

use super::Marker;
use crate::c_memory::Unlisting;
use crate::heap::read_words;
use crate::manual::{self, Mark};
use crate::mapped_vec::MappedVec;

/// The blocks that are set aside in one collection.
#[derive(Default)]
pub struct Parts {
    cells: MappedVec<Range<usize>>,
}

/// An object, and which of the [`Parts`] are its own.
pub struct Whole {
    memory: Range<usize>,
    parts: Range<usize>,
}

/// # Safety
///
/// The range is aligned and readable for as long as the result is used.
unsafe fn words_of(range: &Range<usize>) -> impl Iterator<Item = usize> + use<> {
    // SAFETY: The caller's promise.
    unsafe { read_words(range.start, range.len()) }
}

impl Parts {
    /// Adds the blocks that `memory` is the first to lead to, and says whether one of them points into it.
    ///
    /// # Safety
    ///
    /// The range is aligned and readable, and `malloc` blocks are being marked.
    unsafe fn gather(&mut self, memory: &Range<usize>) -> bool {
        let (mut next, mut read_count, mut points_back) = (Some(memory.clone()), self.cells.len(), false);
        while let Some(range) = next {
            // SAFETY: It is the caller's range or a live cell, and the threads are stopped while blocks are marked.
            unsafe {
                for word in words_of(&range) {
                    points_back |= range != *memory && memory.contains(&word);
                    if let Some(cell) = manual::change_mark(word, Mark::Reached, Mark::Unreached)
                        && self.cells.push(cell).is_none()
                    {
                        manual::change_mark(word, Mark::Unreached, Mark::Settled);
                    }
                }
            }
            next = self.cells.get(read_count).cloned();
            read_count += 1;
        }
        points_back
    }
}

impl Marker<'_> {
    /// Keeps glibc's lists of streams from leading to those that are `chosen`, if this is a full collection. Like
    /// [`Self::watch`], it comes before marking and can lower the depth.
    ///
    /// # Safety
    ///
    /// The result is dropped before the threads are released, and until then no stream is used. The address of each chosen
    /// stream goes to [`Self::mark_address`] before any other marks are relied on.
    pub unsafe fn unlist_streams(&mut self, is_chosen: impl Fn(usize) -> bool) -> Option<Unlisting> {
        self.c_memory = self.c_memory.filter(|c_memory| c_memory.stop_threads());
        // SAFETY: The threads are stopped, and the rest is the caller's promise.
        self.c_memory.map(|_| unsafe { Unlisting::new(is_chosen) })
    }

    /// Gives room for [`Self::set_aside`], if this is a full collection in which all `malloc` blocks are roots.
    /// Call it once, before anything is marked.
    pub fn begin_setting_aside(&mut self) -> Option<Parts> {
        self.c_memory.filter(|c_memory| !self.tracer.rules.marks_malloc && c_memory.stop_threads())?;
        // SAFETY: The threads are stopped.
        unsafe { manual::begin_marking(Mark::Reached) };
        Some(Parts::default())
    }

    /// Sets the parts of the object in `memory` aside, if one of them points back at it.
    ///
    /// # Safety
    ///
    /// The range is aligned, readable and scanned conservatively, and nothing has been marked. Unless the object is
    /// marked by then, the result goes to [`Self::mark_around`] before any other marks are relied on.
    pub unsafe fn set_aside(&mut self, parts: &mut Parts, memory: Range<usize>) -> Option<Whole> {
        let first = parts.cells.len();
        // SAFETY: The caller's promise.
        if unsafe { parts.gather(&memory) } {
            self.note_parts();
            return Some(Whole { memory, parts: first..parts.cells.len() });
        }
        while let Some(cell) = (parts.cells.len() > first).then(|| parts.cells.pop()).flatten() {
            // SAFETY: The threads are stopped while blocks are marked.
            unsafe { manual::change_mark(cell.start, Mark::Unreached, Mark::Settled) };
        }
        None
    }

    /// Sets aside the `malloc` block that holds `address`, if there is one, and its parts, for [`Self::is_reached`].
    ///
    /// # Safety
    ///
    /// Nothing has been marked. The address goes to [`Self::mark_address`] before any other marks are relied on.
    pub unsafe fn set_block_aside(&mut self, parts: &mut Parts, address: usize) {
        // SAFETY: The threads are stopped while blocks are marked, and the cell is live.
        unsafe {
            if let Some(cell) = manual::change_mark(address, Mark::Reached, Mark::Unreached) {
                parts.gather(&cell);
                self.note_parts();
            }
        }
    }

    fn note_parts(&mut self) {
        self.tracer.rules.marks_malloc = true;
        self.c_memory.inspect(|c_memory| c_memory.note_parts());
    }

    /// Whether `address` is in a marked object, or in a `malloc` block that something is known to refer to.
    /// Call [`Self::finish`] first.
    pub fn is_reached(&self, address: usize) -> bool {
        // SAFETY: The rules say that such blocks are being marked.
        let is_block_reached =
            || unsafe { manual::change_mark(address, Mark::Reached, Mark::Reached) }.is_some();
        self.is_marked(address) || self.tracer.rules.marks_malloc && is_block_reached()
    }

    /// Marks all that an unmarked `whole` and its parts refer to, except for it, them, and the words that are `exempt`.
    /// It is marked after all if one of those leads back to it. Call [`Self::finish`] before this, and after it.
    ///
    /// # Safety
    ///
    /// The threads have not been released.
    pub unsafe fn mark_around(&mut self, parts: &Parts, whole: &Whole, exempt: impl Fn(usize) -> bool) {
        let cells = &parts.cells[whole.parts.clone()];
        // SAFETY: The ranges are those of a live object and live cells, and the threads are stopped.
        unsafe {
            // The parts pass for marked while they are read. What they lead to is only traced afterwards.
            cells.iter().for_each(|cell| _ = manual::change_mark(cell.start, Mark::Unreached, Mark::Settled));
            for word in cells.iter().chain([&whole.memory]).flat_map(|range| words_of(range)) {
                if !whole.memory.contains(&word) && !exempt(word) {
                    self.mark_conservative(word);
                }
            }
            cells.iter().for_each(|cell| _ = manual::change_mark(cell.start, Mark::Settled, Mark::Unreached));
        }
    }
}
