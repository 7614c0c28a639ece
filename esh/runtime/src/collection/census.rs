//! The roots that the threads give a collection.

use std::ops::Range;
use std::ptr;
use std::sync::atomic::Ordering;

use esh_gc::Marker;

use crate::Thread;
use crate::c::{OwnerTable, Round};
use crate::threads::Presence;

/// Scans the memory of `object`, which must be all initialized or padding.
fn scan<T: ?Sized>(marker: &mut Marker, object: &T) {
    let start = ptr::from_ref(object).cast::<u8>() as usize;
    // SAFETY: that is the memory of a live object.
    unsafe { marker.scan_range(start..start + size_of_val(object)) };
}

impl Thread {
    /// The part of its stack that was in use when the world stopped.
    fn frames(&self) -> Option<Range<usize>> {
        let stack_pointer =
            Some(self.presence.stopped_at.load(Ordering::Relaxed)).filter(|&at| at != Presence::IDLE)?;
        Some(stack_pointer..self.stack.as_ref()?.top())
    }

    fn mark_roots(&self, marker: &mut Marker) {
        scan(marker, &self.roots);
        scan(marker, self.boundary.interrupted.as_slice());
        self.standby_stretches().for_each(|stretch| scan(marker, stretch));
    }

    pub(super) fn mark(&self, marker: &mut Marker) {
        self.mark_roots(marker);
        if let Some(frames) = self.frames() {
            // SAFETY: a thread keeps its stack while it is away on it.
            unsafe { marker.scan_range(frames) };
            marker.scan_stack_from(self.presence.outer_stack_pointer);
        }
    }

    /// Marks only what C may be in the middle of using, for a thread that will run no more Scheme.
    fn mark_for_c(&self, marker: &mut Marker, owners: &OwnerTable) {
        self.boundary.all_passed().for_each(|address| owners.mark_in_use(marker, address));
        if let Some((frames, stack)) = self.frames().zip(self.stack.as_ref()) {
            // Below Scheme's frames are C's, or those of a wait.
            marker.pass_over(if self.boundary.may_hold_more() { frames } else { stack.bottom()..frames.end });
            marker.scan_stack_from(self.presence.outer_stack_pointer);
        }
    }
}

/// Why there is a collection.
#[derive(Clone, Copy)]
pub(super) enum Occasion {
    Usual,
    /// The program is ending. Without a round, owners are judged as usual.
    End(Option<Round>),
}

/// The threads in a collection.
pub(super) struct Census<'a> {
    pub threads: &'a [*mut Thread],
    pub collector: &'a Thread,
    pub occasion: Occasion,
}

impl Census<'_> {
    /// Those that the end of the program has halted, or else the others.
    pub fn threads(&self, are_halted: bool) -> impl Iterator<Item = &Thread> {
        let is_ending = matches!(self.occasion, Occasion::End(_));
        // SAFETY: an active thread is alive, and is away unless it is the one that collects.
        let all = self.threads.iter().map(|&thread| unsafe { &*thread });
        all.filter(move |thread| are_halted == (is_ending && thread.runtime().is_halted(thread)))
    }

    /// Marks as much of the halted threads as may keep an owner.
    pub fn mark_halted(&self, marker: &mut Marker, owners: &OwnerTable, is_closing: bool) {
        for thread in self.threads(true) {
            if ptr::eq(thread, self.collector) && thread.boundary.interrupted.is_empty() {
                thread.mark_roots(marker);
            } else if is_closing && thread.boundary.has_noted_all() {
                thread.mark_for_c(marker, owners);
            } else {
                thread.mark(marker);
            }
        }
    }
}
