//! Objects that `malloc` blocks of their own point back at, as the nodes of a `std::map` do at the map.
//!
//! Every `malloc` block is a root, so such an object would never be found dead. Its *parts*, the blocks that it leads
//! to, are therefore traced only when something reaches them. If the object is not reached they are roots after all,
//! except for their references to it. So no other object dies sooner, and nothing is freed here.

use std::ops::Range;

use super::Marker;
use crate::heap::read_words;
use crate::manual;
use crate::mapped_vec::MappedVec;

impl Marker<'_> {
    /// Has the `malloc` blocks that `wholes` lead to not keep those objects. It does something only in a full
    /// collection, and only if one of the blocks points back.
    ///
    /// # Safety
    ///
    /// The ranges are aligned and readable. Nothing has been marked yet, and [`Self::mark_parts`] is called for each
    /// range before the marks are used.
    pub unsafe fn set_parts_aside(&mut self, wholes: impl Iterator<Item = Range<usize>>) {
        let mut wholes = wholes.peekable();
        let is_needed = !self.tracer.rules.marks_malloc && wholes.peek().is_some();
        let Some(c_memory) = self.c_memory.filter(|c_memory| is_needed && c_memory.stop_threads()) else {
            return;
        };
        // SAFETY: The threads are stopped.
        unsafe { manual::begin_marking(true) };
        let (mut pending, mut points_back) = (MappedVec::new(), false);
        for whole in wholes {
            let mut next = Some(whole.clone());
            while let Some(range) = next {
                // SAFETY: It is one of the caller's ranges, or a live cell.
                for word in unsafe { read_words(range.start, range.len()) } {
                    points_back |= range != whole && whole.contains(&word);
                    // SAFETY: Marking has begun, and the threads are stopped.
                    let part = unsafe { manual::unmark(word) };
                    // What there is no room for is only not followed further.
                    part.and_then(|part| pending.push(part));
                }
                next = pending.pop();
            }
        }
        if points_back {
            self.tracer.rules.marks_malloc = true;
            c_memory.note_parts();
        }
    }

    /// Marks all that the parts of `whole` refer to, but for `whole`. Call [`Self::finish`] before this and after it.
    ///
    /// # Safety
    ///
    /// The range was given to [`Self::set_parts_aside`].
    pub unsafe fn mark_parts(&mut self, whole: Range<usize>) {
        if !self.tracer.rules.marks_malloc {
            return;
        }
        let (mut pending, mut next) = (MappedVec::new(), Some(whole.clone()));
        while let Some(range) = next {
            // SAFETY: It is the caller's range, or a live cell.
            for word in unsafe { read_words(range.start, range.len()) } {
                // SAFETY: Marking has begun, and the threads are stopped.
                match unsafe { manual::mark(word) } {
                    Some(part) => {
                        // SAFETY: The cell is live, and stays so while the threads are stopped.
                        pending.push(part.clone()).unwrap_or_else(|| unsafe { self.queue_range(part) })
                    }
                    None if range != whole && !whole.contains(&word) => self.mark_conservative(word),
                    None => {}
                }
            }
            next = pending.pop();
        }
    }
}
