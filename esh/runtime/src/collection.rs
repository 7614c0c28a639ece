//! A collection: stopping the world, showing the collector its roots, and clearing the weak tables.
//!
//! Most collections are minor, and come every few megabytes. What those read here counts towards the size of the
//! next nursery only if it is shown to the marker, so each weak table keeps its young entries apart.

mod census;

use std::mem;
use std::sync::atomic::Ordering;

use esh_gc::{Allocator, Depth, Marker};

use self::census::{Census, Occasion};
use crate::c::{Callbacks, Round, Rule, Source};
use crate::code::Template;
use crate::object::Owned;
use crate::threads::has_callers;
use crate::{Runtime, Thread, Value};

/// How bad it is when a collection has found too little room.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shortage {
    /// The program should be told.
    Fresh,
    /// It has been, and still holds more than the limit and the reserve, so it must be stopped.
    Unheeded,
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
        self.collect_for(depth, Occasion::Usual)
    }

    /// A full collection in which no stale word in the frames that end the program keeps an owner.
    ///
    /// # Safety
    /// No frame of this thread's holds a value, unless it is in a callback.
    pub(crate) unsafe fn collect_at_end(&mut self, round: Option<Round>) {
        self.collect_for(Some(Depth::Full), Occasion::End(round));
    }

    fn collect_for(&mut self, depth: Option<Depth>, occasion: Occasion) -> Option<Shortage> {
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
                    let census = Census { threads: &roster.active, collector: this, occasion };
                    runtime.collect(&mut allocators, depth, &census);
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
}

impl Runtime {
    /// # Safety
    /// As for [`esh_gc::Collector::collect`], with the `census` for the roots that are not the runtime's own.
    unsafe fn collect(&self, allocators: &mut [&mut Allocator], depth: Depth, census: &Census) {
        // A full collection suspends threads anywhere, so the locks that marking needs come first.
        let (mut callbacks, pins) = (self.callbacks.lock(), self.pins.lock());
        let (mut ephemerons, mut owners) = (self.ephemerons.lock(), self.owners.table.lock());
        let (native, mut embedded, unjoined) =
            (self.native.lock(), self.embedded.lock(), self.unjoined.lock());
        let mut loans = self.globals.loans.lock();
        let round = if let Occasion::End(round) = census.occasion { round } else { None };
        let is_closing = round.is_some_and(|round| round.rule != Rule::ReachedCode);
        // In a round, a variable or native code keeps an owner only if some code can still come to it.
        let mut templates: Vec<Owned<Template>> =
            round.map_or_else(Vec::new, |_| self.owned.lock().each().collect());
        // While another thread goes on, there is no telling what it will call.
        let awaits_all = is_closing && (has_callers() || census.threads(false).next().is_some());
        let handles: Vec<Value> =
            if awaits_all { self.handles.lock().values().collect() } else { Vec::new() };
        let mark = |marker: &mut Marker| {
            let preparation = owners.prepare(marker, round);
            callbacks.mark_roots(marker, |value| awaits_all || pins.contains_key(&value));
            ephemerons.mark_roots(marker);
            census.threads(false).for_each(|thread| thread.mark(marker));
            self.embedding.handles.mark(marker);
            mark_all(marker, pins.keys().copied().chain(owners.doomed()).chain(embedded.values()));
            mark_all(marker, unjoined.iter().map(|condition| condition.value()).chain(handles));
            native.tables.iter().for_each(|(&start, &end)| marker.pass_over(start..end));
            match round {
                None => mark_all(marker, self.globals.values().chain(native.retained())),
                Some(Round { rule: Rule::ReachedCode, .. }) => {}
                Some(Round { rule: Rule::PendingCode { since }, .. }) => {
                    owners.mark_out_of_turn(marker, since);
                    // Only the code that has been reached so far will run.
                    while {
                        callbacks.finish_marking(marker, |marker| marker.drain());
                        loans.mark_reached(marker) || mark_named_variables(marker, &mut templates)
                    } {}
                    owners.note_awaited(marker, since);
                }
            }
            census.mark_halted(marker, &owners, is_closing);

            let mut finish = |marker: &mut Marker, callbacks: &mut Callbacks, follows_code: bool| loop {
                let mut finish_data =
                    |marker: &mut Marker| ephemerons.finish_marking(marker, &self.collector);
                if !follows_code {
                    finish_data(marker);
                    marker.take_watched();
                    break templates.retain(|template| !marker.is_marked(template.value().payload()));
                }
                callbacks.finish_marking(marker, finish_data);
                if !loans.mark_reached(marker) && !mark_named_variables(marker, &mut templates) {
                    break;
                }
            };
            let is_careful = round.is_some_and(|round| round.is_careful);
            if owners.doom(marker, &self.collector, preparation, |marker, source| {
                finish(marker, &mut callbacks, !is_closing || is_careful && source == Source::Destructors)
            }) {
                self.owners.has_doomed.store(true, Ordering::Release);
            }
            if let Occasion::End(_) = census.occasion {
                // An exit handler may yet look at any of this.
                mark_all(marker, self.globals.values().chain(native.retained()));
                census.threads(true).for_each(|thread| thread.mark(marker));
                if is_closing {
                    callbacks.mark_all(marker);
                }
                finish(marker, &mut callbacks, true);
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
