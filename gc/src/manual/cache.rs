//! Each thread's stock of free small cells, which lets most calls go without a lock.
//!
//! The thread-local has no destructor, because registering one would call `malloc`. A pthread key empties
//! the cache at thread exit instead. A cache that is not active has no cells and no room, so the fast paths
//! need no check of their own.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::LazyLock;

use super::free_list::FreeList;
use super::{HEAP_COUNT, HEAPS, Heap, SCANNED};
use crate::platform::SavedErrno;
use crate::size_class::SizeClass;

/// Cells move to and from the shared heap in batches of this size, and a bin holds two batches. Larger ones
/// take the lock less often, and strand more memory in each thread.
const BATCH_BYTES: usize = 16 << 10;
const MOST_CELLS_PER_BATCH: usize = 64;

/// A thread goes without a cache for its first calls. glibc frees a few blocks for an exiting thread after
/// the key destructors have run, and a cache started by those calls would never be emptied.
const CALLS_BEFORE_CACHING: u8 = 32;

#[derive(Clone, Copy)]
enum Phase {
    Waiting { calls: u8 },
    Active,
    Closed,
}

struct Bin {
    cells: FreeList,
    /// How many more cells may be put in.
    room: Cell<usize>,
}

struct Cache {
    bins: [[Bin; SizeClass::COUNT]; HEAP_COUNT],
    phase: Cell<Phase>,
}

thread_local! {
    static CACHE: Cache = const {
        Cache {
            bins: [const { [const { Bin { cells: FreeList::new(), room: Cell::new(0) } }; _] }; _],
            phase: Cell::new(Phase::Waiting { calls: 0 }),
        }
    };
}

/// Takes a cell, unless memory has run out.
#[inline]
pub(super) fn take(heap: &Heap, class: SizeClass) -> Option<NonNull<u8>> {
    let cached = CACHE.with(|cache| cache.bin(heap, class).take());
    cached.or_else(|| refill_and_take(heap, class))
}

/// Frees a cell.
///
/// # Safety
///
/// The caller gives up `cell`, which is of this heap and class.
#[inline]
pub(super) unsafe fn give(heap: &Heap, class: SizeClass, cell: NonNull<u8>) {
    let was_full = CACHE.with(|cache| {
        let bin = cache.bin(heap, class);
        // SAFETY: The caller gives up the cell.
        unsafe { bin.cells.push(cell) };
        bin.room.replace(bin.room.get().wrapping_sub(1)) == 0
    });
    if was_full {
        make_room(heap, class);
    }
}

#[cold]
fn refill_and_take(heap: &Heap, class: SizeClass) -> Option<NonNull<u8>> {
    CACHE.with(|cache| {
        let is_active = cache.note_slow_call();
        let bin = cache.bin(heap, class);
        // Activation may itself have allocated, and so filled this bin.
        bin.take().or_else(|| {
            let batch = if is_active { batch_cells(class) } else { 1 };
            let count = heap.with_central(|central| central.fill(class, &bin.cells, batch));
            let cell = bin.cells.pop()?;
            bin.room.set(if is_active { 2 * batch - (count - 1) } else { 0 });
            Some(cell)
        })
    })
}

/// Deals with a bin that has just been given a cell for which it had no room.
#[cold]
fn make_room(heap: &Heap, class: SizeClass) {
    CACHE.with(|cache| {
        let bin = cache.bin(heap, class);
        let batch = batch_cells(class);
        // SAFETY: A bin holds small cells of its heap.
        heap.with_central(|central| unsafe { central.drain(&bin.cells, batch + 1) });
        bin.room.set(if matches!(cache.phase.get(), Phase::Active) { batch } else { 0 });
        cache.note_slow_call();
    });
}

fn batch_cells(class: SizeClass) -> usize {
    (BATCH_BYTES / class.cell_bytes()).clamp(1, MOST_CELLS_PER_BATCH)
}

impl Bin {
    #[inline]
    fn take(&self) -> Option<NonNull<u8>> {
        self.cells.pop().inspect(|_| self.room.update(|room| room + 1))
    }
}

impl Cache {
    #[inline]
    fn bin(&self, heap: &Heap, class: SizeClass) -> &Bin {
        &self.bins[heap.index][class.index()]
    }

    /// Activates the cache when its time has come, and tells whether it is active.
    fn note_slow_call(&self) -> bool {
        match self.phase.get() {
            Phase::Waiting { calls: CALLS_BEFORE_CACHING } => {
                // Setting a key may call `calloc`, which must not come this way again.
                self.phase.set(Phase::Closed);
                if close_at_thread_exit() {
                    self.phase.set(Phase::Active);
                }
            }
            Phase::Waiting { calls } => self.phase.set(Phase::Waiting { calls: calls + 1 }),
            Phase::Active | Phase::Closed => {}
        }
        matches!(self.phase.get(), Phase::Active)
    }

    fn close(&self) {
        self.phase.set(Phase::Closed);
        for heap in HEAPS {
            heap.with_central(|central| {
                for bin in &self.bins[heap.index] {
                    // SAFETY: A bin holds small cells of its heap.
                    unsafe { central.drain(&bin.cells, usize::MAX) };
                    bin.room.set(0);
                }
            });
        }
    }
}

/// Arranges for this thread's cache to be closed, and tells whether that worked.
fn close_at_thread_exit() -> bool {
    extern "C" fn close(_: *mut c_void) {
        CACHE.with(Cache::close);
    }

    static KEY: LazyLock<Option<libc::pthread_key_t>> = LazyLock::new(|| {
        let mut key = 0;
        // SAFETY: `key` is writable, and the destructor ignores its argument.
        (unsafe { libc::pthread_key_create(&mut key, Some(close)) } == 0).then_some(key)
    });

    // The lock keeps `fork` from copying the key while it is half made.
    let key = SCANNED.with_central(|_| *KEY);
    let _errno = SavedErrno::new();
    // SAFETY: The key is valid. Any value but null makes its destructor run.
    key.is_some_and(|key| unsafe { libc::pthread_setspecific(key, ptr::dangling()) } == 0)
}
