//! The collector, its one allocator, and the lock that every allocation and collection takes.
//!
//! A collection holds the lock, so no thread that it stops is in the middle of allocating. Every object is
//! handed over as it is made, so a collection that cannot stop all threads frees nothing.

use std::alloc::Layout;
use std::cell::Cell;
use std::ffi::c_int;
use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, MutexGuard, PoisonError};

use esh_gc::{Allocator, Collector, Config, Depth, Format, manual};

/// Every collection reads all `malloc` blocks, so the next one waits for at least their size divided by this.
const MALLOC_DIVISOR: usize = 2;

struct State {
    allocator: Option<Allocator>,
    /// What has been asked for since the last collection.
    allocated_bytes: usize,
    collects_malloc: bool,
}

static STATE: Mutex<State> =
    Mutex::new(State { allocator: None, allocated_bytes: 0, collects_malloc: false });

/// The thread that has the lock, or zero. That thread may call `malloc`, whose hook must not wait for it.
static HOLDER: AtomicU64 = AtomicU64::new(0);

fn current_thread() -> libc::pthread_t {
    // SAFETY: `pthread_self` has no preconditions.
    unsafe { libc::pthread_self() }
}

/// The heap, for the thread that has its lock.
pub(crate) struct Heap(MutexGuard<'static, State>);

impl Heap {
    pub fn lock() -> Self {
        hold_across_fork();
        let state = STATE.lock().unwrap_or_else(PoisonError::into_inner);
        HOLDER.store(current_thread(), Relaxed);
        Self(state)
    }

    fn allocator(&mut self) -> &mut Allocator {
        self.0.allocator.get_or_insert_with(|| Allocator::new(Collector::new(Config::default())))
    }

    pub fn collector(&mut self) -> &Collector {
        self.allocator().collector()
    }

    /// Allocates, after a collection if one is due or memory has run out.
    #[inline(never)]
    pub fn allocate(&mut self, format: Format, layout: Layout) -> Option<NonNull<u8>> {
        let is_paid_for = self.0.allocated_bytes >= manual::SCANNED.held_bytes() / MALLOC_DIVISOR;
        if is_paid_for && self.collector().wants_collection() {
            self.collect();
        }
        self.allocate_without_collecting(format, layout).or_else(|| {
            self.collect();
            self.allocate_without_collecting(format, layout)
        })
    }

    #[inline]
    pub fn allocate_without_collecting(&mut self, format: Format, layout: Layout) -> Option<NonNull<u8>> {
        let object = self.allocator().allocate_aligned(format, layout.size(), layout.align())?;
        self.collector().hand_over(object.as_ptr() as usize);
        self.0.allocated_bytes += layout.size().max(1);
        Some(object)
    }

    pub fn collect(&mut self) -> bool {
        let _uncancellable = Uncancellable::new();
        self.0.allocated_bytes = 0;
        let allocator = self.allocator();
        let (collector, mut depth) = (allocator.collector().clone(), Depth::Full);
        // SAFETY: This is the only allocator. Other threads are stopped, or else every object is kept.
        esh_gc::with_registers_on_stack(|stack_pointer| unsafe {
            collector.collect(&mut [allocator], Depth::Full, |marker| {
                marker.scan_stack_from(stack_pointer);
                depth = marker.depth();
            });
        });
        depth == Depth::Full
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        HOLDER.store(0, Relaxed);
    }
}

/// A collection reads files and joins threads, where `pthread_cancel` would end it halfway.
struct Uncancellable(c_int);

unsafe extern "C" {
    safe fn pthread_setcancelstate(state: c_int, old_state: &mut c_int) -> c_int;
}

impl Uncancellable {
    fn new() -> Self {
        const PTHREAD_CANCEL_DISABLE: c_int = 1;

        let mut old_state = 0;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut old_state);
        Self(old_state)
    }
}

impl Drop for Uncancellable {
    fn drop(&mut self) {
        pthread_setcancelstate(self.0, &mut 0);
    }
}

pub(crate) fn start_collecting_malloc() -> bool {
    fn collect_inside_malloc() {
        if HOLDER.load(Relaxed) != current_thread() {
            let mut heap = Heap::lock();
            if manual::is_collection_due() {
                heap.collect();
            }
        }
    }

    let mut heap = Heap::lock();
    if heap.0.allocator.is_some() || !manual::replaces_malloc() {
        return heap.0.collects_malloc;
    }
    heap.0.collects_malloc = true;
    // The caller of `malloc` may hold any lock, such as those that starting a marker thread needs.
    let config = Config { collects_malloc: true, markers: Some(NonZeroUsize::MIN), ..Config::default() };
    heap.0.allocator = Some(Allocator::new(Collector::new(config)));
    // The first collection looks up symbols, which must not happen inside `malloc` either.
    heap.collect();
    manual::on_collection_due(collect_inside_malloc);
    true
}

/// Keeps the child of a `fork` from inheriting the lock from a thread that it lacks.
fn hold_across_fork() {
    thread_local! {
        static HELD: Cell<Option<ManuallyDrop<Heap>>> = const { Cell::new(None) };
    }

    extern "C" fn lock() {
        HELD.set(Some(ManuallyDrop::new(Heap::lock())));
    }

    extern "C" fn unlock() {
        drop(HELD.take().map(ManuallyDrop::into_inner));
    }

    static IS_INSTALLED: AtomicBool = AtomicBool::new(false);

    if !IS_INSTALLED.load(Relaxed) && !IS_INSTALLED.swap(true, Relaxed) {
        // Later handlers lock earlier, and a collection takes the heaps' locks after this one. Those install
        // their handlers at the first allocation.
        // SAFETY: The cell is freed once, and the handlers are plain functions that may run around any `fork`.
        unsafe {
            manual::SCANNED
                .allocate(Layout::new::<u8>())
                .into_iter()
                .for_each(|cell| manual::SCANNED.free(cell));
            libc::pthread_atfork(Some(lock), Some(unlock), Some(unlock));
        }
    }
}
