//! C's memory as the roots of a full collection, and whether it can be seen at all.
//!
//! It is read only while the other threads are stopped, and they are stopped only if there is something to
//! look for. Every page is checked before it is read.

mod descriptors;
mod mappings;
mod readable;
mod segments;
mod streams;
mod threads;

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::{iter, mem, ptr};

use self::descriptors::Descriptors;
use self::mappings::Purpose;
pub(crate) use self::readable::for_each_readable;
pub use self::readable::is_readable;
pub use self::streams::Unlisting;
use self::threads::Layout;
use crate::manual::{self, Mark};
use crate::marking::Marker;
use crate::world::{StoppedWorld, Thread};

/// The means to read all of C's references. Dropping it lets stopped threads go on.
pub(crate) struct CMemory {
    layout: Layout,
    descriptors: Descriptors,
    world: RefCell<Option<StoppedWorld>>,
    collects_malloc: bool,
    /// Whether `malloc` blocks are being marked, and no reference to one has been missed.
    may_sweep_malloc: Cell<bool>,
    /// Whether the unreached `malloc` blocks are parts of objects and no roots, and no reference to one has been missed.
    has_parts: Cell<bool>,
}

impl CMemory {
    /// Gives `None` when no full collection is possible in this process.
    pub fn open(collects_malloc: bool) -> Option<Self> {
        let layout = manual::replaces_malloc().then(Layout::get)??;
        Some(Self {
            layout,
            descriptors: Descriptors::get()?,
            world: RefCell::new(None),
            collects_malloc,
            may_sweep_malloc: Cell::new(false),
            has_parts: Cell::new(false),
        })
    }

    /// Stops the other threads unless that has been done, and tells whether all have stopped and can be read.
    /// It must come before any tracing, for C may be moving references from one object to another.
    pub fn stop_threads(&self) -> bool {
        let mut world = self.world.borrow_mut();
        if world.is_none() {
            // SAFETY: The threads have just been stopped.
            *world = StoppedWorld::stop().filter(|_| unsafe { self.descriptors.for_each(|_| {}) }.is_some());
            if self.collects_malloc && world.is_some() {
                // SAFETY: The threads are stopped.
                unsafe { manual::begin_marking(Mark::Unreached) };
                self.may_sweep_malloc.set(true);
            } else if self.collects_malloc {
                manual::schedule_collection(0);
            }
        }
        world.is_some()
    }

    /// Frees the unmarked `malloc` blocks if those are collected, and lets the other threads go on.
    ///
    /// # Safety
    ///
    /// Marking is complete. It has read `root_bytes` outside the heaps.
    pub unsafe fn release_threads(&self, root_bytes: u64) {
        let Some(_world) = self.world.take() else { return };
        if self.may_sweep_malloc.take() {
            // SAFETY: The caller has completed the marking, and the threads are stopped until the return.
            unsafe { manual::sweep() };
        }
        if self.collects_malloc {
            manual::schedule_collection(root_bytes as usize);
        }
    }

    pub fn note_parts(&self) {
        self.has_parts.set(true);
    }

    /// Makes every `malloc` block a root after all, since some marked one may not have been scanned.
    pub fn keep_all_malloc_blocks(&self, marker: &mut Marker) {
        if self.may_sweep_malloc.take() || self.has_parts.take() {
            self.queue_malloc_roots(marker);
        }
    }

    /// Has the `malloc` blocks that are roots traced, if the threads are stopped.
    pub fn queue_malloc_roots(&self, marker: &mut Marker) {
        let queue = |addresses| {
            // SAFETY: The threads are stopped, and tracing does not call `malloc`, so the cells stay readable.
            unsafe { marker.queue_range(addresses) }
        };
        // SAFETY: The threads are stopped, and queueing does not call `malloc`.
        unsafe {
            match *self.world.borrow() {
                Some(_) if self.has_parts.get() => manual::for_each_reached(queue),
                Some(_) => manual::for_each_root(!self.may_sweep_malloc.get(), queue),
                None => {}
            }
        }
    }

    /// Marks what C refers to outside `malloc` blocks, if the threads are stopped, and returns the size of all that
    /// it read. The current thread's stack is the client's to scan.
    pub fn scan(&self, marker: &mut Marker) -> Option<u64> {
        let world = self.world.borrow();
        let world = world.as_ref()?;
        signal_handlers().chain([alternate_stack()]).for_each(|word| marker.mark_conservative(word));
        threads::clear_deleted_keys();

        let written = self
            .collects_malloc
            .then(|| mappings::written_ranges(world.registered_stacks(), Purpose::Leaks))
            .flatten();
        self.may_sweep_malloc.update(|may_sweep| may_sweep && written.is_some());
        let mut static_bytes = if self.has_parts.get() { self.scan_for_parts(world, marker) } else { 0 };
        let mut scan = |addresses| static_bytes += trace_readable(marker, addresses);
        match written {
            Some(ranges) => ranges.iter().cloned().for_each(&mut scan),
            None => {
                // SAFETY: The threads are stopped.
                unsafe { segments::for_each(&mut scan) };
                scan(threads::process_arguments());
            }
        }
        scan(self.layout.locals_of(Thread::current(0)));
        for thread in world.threads() {
            scan(self.layout.locals_of(thread));
            for_each_stack(world, thread, iter::once(thread), &mut scan);
        }
        // SAFETY: The threads are stopped. The lists were found whole when that was done.
        unsafe { self.descriptors.for_each(|start| scan(self.layout.descriptor_at(start))) };
        if self.may_sweep_malloc.get() {
            // SAFETY: The threads are stopped, the cells are readable, and marking does not allocate.
            unsafe { manual::for_each_unscanned(|addresses| marker.scan_for_malloc_blocks(addresses)) };
        }
        Some(static_bytes)
    }

    /// A part is in use if any written page points to it, such as one of a library's own arenas. Returns their size.
    fn scan_for_parts(&self, world: &StoppedWorld, marker: &mut Marker) -> u64 {
        let written = mappings::written_ranges(world.registered_stacks(), Purpose::Parts);
        self.has_parts.set(written.is_some());
        let ranges = written.as_deref().unwrap_or_default();
        for range in ranges.iter().cloned() {
            // SAFETY: Pages are aligned, these are readable while the threads are stopped, and parts are being marked.
            for_each_readable(range, |addresses| unsafe { marker.scan_for_malloc_blocks(addresses) });
        }
        ranges.iter().map(|range| range.len() as u64).sum()
    }

    /// Marks what the frames from `stack_pointer` up refer to, if the threads are stopped.
    pub fn scan_stack_from(&self, stack_pointer: usize, marker: &mut Marker) {
        if let Some(world) = &*self.world.borrow() {
            let current = Thread::current(stack_pointer);
            let owners = iter::once(current).chain(world.threads());
            for_each_stack(world, current, owners, |addresses| _ = trace_readable(marker, addresses));
        }
    }
}

/// Visits the frames above the stack pointer of `thread`, which may be on the own stack of any of `owners`.
fn for_each_stack(
    world: &StoppedWorld,
    thread: Thread,
    owners: impl Iterator<Item = Thread>,
    mut visit: impl FnMut(Range<usize>),
) {
    let start = thread.stack_pointer;
    let registered = world.registered_stacks().iter().find(|stack| stack.contains(&start));
    match registered.map(|stack| start..stack.end).or_else(|| threads::own_frames(owners, start)) {
        Some(frames) => visit(frames),
        None => threads::unknown_frames(thread).into_iter().for_each(visit),
    }
}

/// Returns how many bytes were readable.
fn trace_readable(marker: &mut Marker, addresses: Range<usize>) -> u64 {
    let mut bytes = 0;
    for_each_readable(addresses, |addresses| {
        bytes += addresses.len() as u64;
        // SAFETY: The range is readable, and no thread is running that could change that.
        unsafe { marker.trace_from(addresses) };
    });
    bytes
}

/// The kernel may have the only copy of a handler's address.
fn signal_handlers() -> impl Iterator<Item = usize> {
    (1..=libc::SIGRTMAX()).map(|signal| {
        // SAFETY: Zeros are a valid `sigaction`, and the call only reads the disposition into it.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            action.sa_sigaction
        }
    })
}

/// Likewise for this thread's stack for handlers. That of a stopped thread is saved with its registers.
fn alternate_stack() -> usize {
    // SAFETY: Zeros are a valid `stack_t`, and the call only fills it in.
    unsafe {
        let mut stack: libc::stack_t = mem::zeroed();
        libc::sigaltstack(ptr::null(), &mut stack);
        stack.ss_sp as usize
    }
}
