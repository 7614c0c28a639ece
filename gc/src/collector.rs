//! A collector instance, and the order of the steps in a collection.
//!
//! Instances share only the page table and the manual heaps. Each one ignores addresses in the others, and
//! unmaps all of its memory when it is dropped.

use std::ops::Range;
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::allocator::Allocator;
use crate::c_memory::CMemory;
use crate::cell::Object;
use crate::config::{Config, Depth};
use crate::marker::{MarkStack, Marker};
use crate::pacing::{Outcome, Pacer};
use crate::page_table::Owner;
use crate::space::Space;
use crate::{manual, platform};

/// A collection that stopped halfway has left marks behind, which would hide objects from the next one.
const ABANDONED: &str = "an earlier collection panicked";

/// A snapshot of a collector's counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Collections of either depth.
    pub collections: u64,
    /// Collections whose effective depth was [`Depth::Full`].
    pub full_collections: u64,
    /// All cells ever allocated. Between collections this includes the runs that allocators hold ready.
    pub allocated_bytes: u64,
    /// The cells that survived the last collection.
    pub live_bytes: u64,
    /// Blocks in use, and free pages that have not been given back.
    pub heap_bytes: u64,
    /// The blocks of the process-wide `malloc` heap.
    pub malloc_bytes: u64,
    /// The time spent in all collections together.
    pub pause: Duration,
}

/// A garbage-collected heap.
pub struct Collector {
    pub(crate) config: Config,
    pub(crate) owner: Owner,
    pub(crate) pacer: Pacer,
    space: Mutex<Space>,
    mark_stack: Mutex<MarkStack>,
    /// The counters that only a collection changes.
    history: Mutex<Statistics>,
}

impl Collector {
    /// An empty heap. No memory is mapped until the first allocation.
    ///
    /// # Panics
    ///
    /// If the tagging shifts by a word or more.
    pub fn new(config: Config) -> Arc<Self> {
        assert!(config.tagging.shift < usize::BITS, "the tagging shifts every address out of the word");
        let owner = Owner::unique();
        Arc::new(Self {
            config,
            owner,
            pacer: Pacer::new(config.stress),
            space: Mutex::new(Space::new(owner)),
            mark_stack: Mutex::new(MarkStack::new()),
            history: Mutex::default(),
        })
    }

    pub(crate) fn space(&self) -> MutexGuard<'_, Space> {
        self.space.lock().expect(ABANDONED)
    }

    /// Whether the client should collect at its next safe point.
    #[inline]
    pub fn wants_collection(&self) -> bool {
        self.pacer.wants_collection()
    }

    /// Counts memory outside the heap, which a collection might release, toward the next collection.
    pub fn note_external(&self, bytes: usize) {
        self.pacer.spend(bytes);
    }

    /// The depth that the next collection should ask for.
    pub fn due_depth(&self) -> Depth {
        self.pacer.due_depth(manual::SCANNED.block_bytes() as u64)
    }

    /// Records that C may keep a pointer to the object that holds `address`, so that only a full collection
    /// can reclaim it. Any other address is ignored.
    #[inline]
    pub fn hand_over(&self, address: usize) {
        if let Some(object) = Object::find(address, self.owner) {
            object.hand_over();
        }
    }

    /// The allocated cell that holds `address`. It may be larger than the object that was asked for.
    #[inline]
    pub fn extent(&self, address: usize) -> Option<Range<usize>> {
        Object::find(address, self.owner).map(Object::extent)
    }

    /// The counters as they are now. This waits for a collection in progress.
    pub fn statistics(&self) -> Statistics {
        let pages = &self.space().pages;
        Statistics {
            allocated_bytes: self.pacer.allocated_bytes(),
            heap_bytes: (pages.used_bytes() + pages.dirty_bytes()) as u64,
            malloc_bytes: manual::SCANNED.block_bytes() as u64,
            ..*self.history.lock().unwrap_or_else(PoisonError::into_inner)
        }
    }

    /// Reclaims every object that is not reachable from the roots that `client` marks or, depending on
    /// `depth`, from handed-over objects or C's memory. Stacks and registers are the client's to scan.
    ///
    /// A full collection becomes an ordinary one unless `malloc` is the collector's and the process has a
    /// single thread. `client` must not allocate from this collector or ask for its statistics.
    ///
    /// # Safety
    ///
    /// - `allocators` holds every allocator that has allocated from this collector and will do so again.
    /// - No other thread uses this collector or writes references into its objects meanwhile.
    /// - No object that is unreachable in the above sense is used afterwards.
    /// - For a full collection, C's writable segments and `malloc` blocks are readable throughout.
    pub unsafe fn collect(
        &self,
        allocators: &mut [&mut Allocator],
        depth: Depth,
        client: impl FnOnce(&mut Marker),
    ) {
        let started = Instant::now();
        let _errno = platform::SavedErrno::new();
        for allocator in allocators {
            assert!(ptr::eq(&**allocator.collector(), self), "the allocator belongs to another collector");
            allocator.retire();
        }
        let c_memory = (depth == Depth::Full).then(CMemory::open).flatten();

        let mut space = self.space();
        let mut stack = self.mark_stack.lock().expect(ABANDONED);
        // SAFETY: The caller has stopped the other threads.
        let mut marker = unsafe { Marker::new(self, &space, &mut stack, c_memory.as_ref()) };
        let depth = marker.depth();
        client(&mut marker);
        marker.finish();
        let (root_bytes, static_bytes) = (marker.root_bytes(), marker.static_bytes());
        drop(marker);

        // SAFETY: Marking is complete, and the allocators have given up their blocks.
        let live_bytes = unsafe { space.sweep(self.config.stress.is_some()) } as u64;
        let kept_bytes = self.pacer.note_collection(&Outcome { depth, live_bytes, root_bytes, static_bytes });
        space.pages.trim(kept_bytes);

        let mut history = self.history.lock().unwrap_or_else(PoisonError::into_inner);
        history.collections += 1;
        history.full_collections += u64::from(depth == Depth::Full);
        history.live_bytes = live_bytes;
        history.pause += started.elapsed();
    }
}
