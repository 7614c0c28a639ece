//! A collection: stopping the world, showing the collector its roots, and clearing the weak tables.
//!
//! Most collections are minor, and come every few megabytes. What those read here counts towards the size of the
//! next nursery only if it is shown to the marker, so each weak table keeps its young entries apart.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::{mem, ptr};

use esh_gc::{Allocator, Depth, Marker};

use crate::code::Template;
use crate::object::Owned;
use crate::threads::Presence;
use crate::{Runtime, Thread, Value};

/// How bad it is when a collection has found too little room.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shortage {
    /// The program should be told.
    Fresh,
    /// It has been, and still holds more than the limit and the reserve, so it must be stopped.
    Unheeded,
}

/// Scans the memory of `object`, which must be all initialized or padding.
fn scan<T: ?Sized>(marker: &mut Marker, object: &T) {
    let start = ptr::from_ref(object).cast::<u8>() as usize;
    // SAFETY: that is the memory of a live object.
    unsafe { marker.scan_range(start..start + size_of_val(object)) };
}

fn mark_all(marker: &mut Marker, values: impl Iterator<Item = Value>) {
    values.for_each(|value| marker.mark_word(value.bits() as usize));
}

/// Takes out the `templates` that are marked, marks the variables that they name, and says whether there were any.
fn mark_named_variables(marker: &mut Marker, templates: &mut Vec<Owned<Template>>) -> bool {
    let reached: Vec<_> =
        templates.extract_if(.., |template| marker.is_marked(template.value().payload())).collect();
    mark_all(
        marker,
        reached.iter().flat_map(|template| &template.globals).flat_map(|global| global.values()),
    );
    !reached.is_empty()
}

impl Thread {
    /// Collects now, to this depth; or as deep as is due, unless another thread just has. This is a safe point.
    pub(crate) fn collect(&mut self, depth: Option<Depth>) -> Option<Shortage> {
        self.collect_from(depth, true)
    }

    /// A full collection in which no stale word on this thread's stacks keeps anything.
    ///
    /// # Safety
    /// No frame on them holds a value.
    pub(crate) unsafe fn collect_without_frames(&mut self) {
        self.collect_from(Some(Depth::Full), false);
    }

    fn collect_from(&mut self, depth: Option<Depth>, has_frames: bool) -> Option<Shortage> {
        if self.boundary.is_forking {
            return None;
        }
        let runtime = self.runtime();
        self.with_world_stopped(|this, roster| {
            let due = || runtime.collector.wants_collection().then(|| runtime.collector.due_depth());
            let depth = depth.or_else(due)?;
            if depth != Depth::Minor {
                this.trace_guests();
            }
            esh_gc::with_registers_on_stack(|stack_pointer| {
                this.presence.stopped_at.store(stack_pointer, Ordering::Relaxed);
                let threads = || roster.active.iter().copied();
                // SAFETY: the other threads are away, and so use none of this until the world restarts.
                let active = threads().map(|thread| unsafe { &mut (*thread).allocator });
                let mut allocators: Vec<&mut Allocator> =
                    active.chain(roster.spare.iter_mut().map(|spare| &mut spare.allocator)).collect();
                // SAFETY: as above. At a safe point every live value is on a stack or in the runtime's tables.
                unsafe {
                    runtime.collect(&mut allocators, depth, |marker| {
                        threads()
                            .for_each(|thread| (*thread).mark(marker, has_frames || !ptr::eq(thread, this)))
                    });
                    threads().for_each(|thread| (*thread).boundary.forget_handed_over());
                }
                this.stack.iter().for_each(|stack| stack.release_below(stack_pointer));
            });
            if runtime.owners.has_doomed.load(Ordering::Relaxed) {
                this.request_attention();
            }
            let is_exhausted = runtime.collector.is_exhausted();
            let is_overdrawn = is_exhausted && runtime.collector.is_overdrawn();
            let is_unheeded = mem::replace(&mut roster.was_overdrawn, is_overdrawn) && is_overdrawn;
            is_exhausted.then_some(if is_unheeded { Shortage::Unheeded } else { Shortage::Fresh })
        })
    }

    /// The part of its stack that was in use when the world stopped.
    fn frames(&self) -> Option<Range<usize>> {
        let stack_pointer =
            Some(self.presence.stopped_at.load(Ordering::Relaxed)).filter(|&at| at != Presence::IDLE)?;
        Some(stack_pointer..self.stack.as_ref()?.top())
    }

    fn mark(&self, marker: &mut Marker, has_frames: bool) {
        scan(marker, &self.roots);
        scan(marker, self.boundary.interrupted.as_slice());
        self.standby_stretches().for_each(|stretch| scan(marker, stretch));
        if let Some(frames) = self.frames().filter(|_| has_frames) {
            // SAFETY: a thread keeps its stack while it is away on it.
            unsafe { marker.scan_range(frames) };
            marker.scan_stack_from(self.presence.outer_stack_pointer);
        }
    }
}

impl Runtime {
    /// # Safety
    /// As for [`esh_gc::Collector::collect`], with `mark_threads` for the roots that are not the runtime's own.
    unsafe fn collect(
        &self,
        allocators: &mut [&mut Allocator],
        depth: Depth,
        mark_threads: impl FnOnce(&mut Marker),
    ) {
        // A full collection suspends threads anywhere, so the locks that marking needs come first.
        let (mut callbacks, pins) = (self.callbacks.lock(), self.pins.lock());
        let (mut ephemerons, mut owners) = (self.ephemerons.lock(), self.owners.table.lock());
        let (native, mut embedded, unjoined) =
            (self.native.lock(), self.embedded.lock(), self.unjoined.lock());
        let mut loans = self.globals.loans.lock();
        // At the end of a program, a variable or native code keeps an owner only if some code can still come to it.
        let is_ending = owners.is_ending();
        let mut templates: Vec<Owned<Template>> =
            if is_ending { self.owned.lock().each().collect() } else { Vec::new() };
        let mark = |marker: &mut Marker| {
            let examination = owners.examine(marker);
            callbacks.mark_roots(marker, |value| pins.contains_key(&value));
            ephemerons.mark_roots(marker);
            mark_threads(marker);
            self.embedding.handles.mark(marker);
            mark_all(marker, pins.keys().copied().chain(owners.doomed()).chain(embedded.values()));
            mark_all(marker, unjoined.iter().map(|condition| condition.value()));
            if !is_ending {
                mark_all(marker, self.globals.values().chain(native.retained()));
            }
            native.tables.iter().for_each(|(&start, &end)| marker.pass_over(start..end));

            let mut finish_marking = |marker: &mut Marker| loop {
                callbacks.finish_marking(marker, |marker| ephemerons.finish_marking(marker, &self.collector));
                if !loans.mark_reached(marker) && !mark_named_variables(marker, &mut templates) {
                    break;
                }
            };
            if owners.doom(marker, &self.collector, examination, &mut finish_marking) {
                self.owners.has_doomed.store(true, Ordering::Release);
            }
            if is_ending {
                mark_all(marker, self.globals.values().chain(native.retained()));
                finish_marking(marker);
            }
            marker.release_threads();

            if marker.depth() == Depth::Full {
                callbacks.sweep();
                self.handles.lock().sweep(marker);
            }
            self.embedding.guests.sweep(marker);
            ephemerons.sweep();
            loans.sweep();
            self.symbols.lock().sweep(marker);
            let dead = self.owned.lock().take_dead(marker);
            drop((pins, dead));
            if marker.depth() != Depth::Minor {
                self.embedding.handles.sweep(marker, &self.collector);
                self.sites.lock().sweep();
            }
        };
        // SAFETY: the caller's promise.
        unsafe { self.collector.collect(allocators, depth, mark) };
    }
}
