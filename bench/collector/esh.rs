//! esh's collector as a subject, with threads that stop at the slow path of allocation.

use std::hint::black_box;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Instant;

use esh_gc::{Allocator, Collector, Config, Depth, Format};

use crate::workloads::{Mutator, Pauses, Subject};

pub struct Esh<const GENERATIONAL: bool> {
    collector: Arc<Collector>,
    threads: Mutex<Threads>,
    changed: Condvar,
}

#[derive(Default)]
struct Threads {
    attached_count: usize,
    /// The allocator's address and the stack of each thread that waits for a collection, and since when.
    stopped: Vec<(usize, Range<usize>)>,
    first_stop: Option<Instant>,
    pauses: Pauses,
}

impl<const GENERATIONAL: bool> Esh<GENERATIONAL> {
    pub fn new(heap_bytes: usize, marker_count: usize) -> Self {
        let collector = Collector::new(Config {
            generational: GENERATIONAL,
            markers: NonZeroUsize::new(marker_count),
            heap_floor_bytes: heap_bytes / 8 * 7,
            heap_limit_bytes: Some(heap_bytes),
            ..Config::default()
        });
        Self { collector, threads: Mutex::default(), changed: Condvar::new() }
    }
}

impl<const GENERATIONAL: bool> Subject for Esh<GENERATIONAL> {
    type Mutator<'subject> = Thread<'subject, GENERATIONAL>;

    fn attach<'subject>(&'subject self, body: impl FnOnce(&mut Self::Mutator<'subject>) -> usize) -> usize {
        self.threads.lock().unwrap().attached_count += 1;
        let allocator = Box::new(Allocator::new(self.collector.clone()));
        let result = esh_gc::with_registers_on_stack(|stack_base| {
            body(black_box(&mut Thread { subject: self, allocator, stack_base }))
        });
        self.threads.lock().unwrap().attached_count -= 1;
        self.changed.notify_all();
        result
    }

    fn pauses(&self) -> Pauses {
        self.threads.lock().unwrap().pauses
    }
}

pub struct Thread<'subject, const GENERATIONAL: bool> {
    subject: &'subject Esh<GENERATIONAL>,
    /// It lies outside the stack that is scanned, where its cursors would keep garbage.
    allocator: Box<Allocator>,
    stack_base: usize,
}

impl<const GENERATIONAL: bool> Thread<'_, GENERATIONAL> {
    #[inline]
    fn allocate_as(&mut self, format: Format, bytes: usize) -> *mut usize {
        let object = self.allocator.try_allocate(format, bytes);
        object.unwrap_or_else(|| self.allocate_slowly(format, bytes)).as_ptr().cast()
    }

    #[inline(never)]
    fn allocate_slowly(&mut self, format: Format, bytes: usize) -> NonNull<u8> {
        if self.subject.collector.wants_collection() {
            self.stop(self.subject.collector.due_depth());
        }
        self.allocator.allocate(format, bytes).expect("the heap is large enough")
    }

    /// Waits for a collection, which the last thread to stop runs.
    fn stop(&mut self, depth: Depth) {
        let Esh { collector, threads, changed } = self.subject;
        esh_gc::with_registers_on_stack(|stack_pointer| {
            let mut threads = threads.lock().unwrap();
            threads.stopped.push((&raw mut *self.allocator as usize, stack_pointer..self.stack_base));
            let (started, count) =
                (*threads.first_stop.get_or_insert_with(Instant::now), threads.pauses.count);
            let waits =
                |now: &mut Threads| now.pauses.count == count && now.stopped.len() < now.attached_count;
            let mut threads = changed.wait_while(threads, waits).unwrap();
            if threads.pauses.count > count {
                return;
            }
            // SAFETY: Every attached thread is stopped here, with all its references on its stack.
            unsafe {
                let stopped = &threads.stopped;
                let mut allocators: Vec<_> = stopped.iter().map(|(at, _)| &mut *(*at as *mut _)).collect();
                collector.collect(&mut allocators, depth, |marker| {
                    stopped.iter().for_each(|(_, stack)| marker.scan_range(stack.clone()));
                });
            }
            let pauses = threads.pauses.with(started.elapsed());
            *threads = Threads { attached_count: threads.attached_count, pauses, ..Threads::default() };
            changed.notify_all();
        });
    }
}

impl<const GENERATIONAL: bool> Mutator for Thread<'_, GENERATIONAL> {
    #[inline]
    fn allocate(&mut self, bytes: usize) -> *mut usize {
        self.allocate_as(if GENERATIONAL { Format::Tagged } else { Format::Conservative }, bytes)
    }

    #[inline]
    fn allocate_pointer_free(&mut self, bytes: usize) -> *mut usize {
        self.allocate_as(Format::PointerFree, bytes)
    }

    #[inline]
    fn barrier(&mut self, object: *mut usize, slot: *mut usize) {
        if GENERATIONAL {
            // SAFETY: The workloads pass an object of this collector, and a slot in it.
            unsafe { esh_gc::write_barrier(object as usize, slot as usize) };
        }
    }

    fn collect(&mut self) {
        self.stop(Depth::Ordinary);
    }
}
