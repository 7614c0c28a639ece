//! The policy: when to collect, how deep, and how much free memory to keep.
//!
//! Each kind of work is paid for by allocation in proportion to it, so the collector's share of the run time
//! stays bounded whatever the size of the live data, the stacks or C's heap.

use std::num::NonZeroU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::config::Depth;

/// A larger floor spreads the fixed cost of a collection further; a smaller one keeps new objects in cache.
const MINIMUM_BUDGET_BYTES: u64 = 4 << 20;

/// Free pages stay resident up to twice the budget, and at least this much. Keeping more saves page faults
/// when the live size swings, and makes an idle process larger.
const MINIMUM_KEPT_BYTES: u64 = 16 << 20;

/// A byte of C's memory is scanned once for this many bytes allocated. Scanning a byte costs about twice as
/// much as allocating one, so a program that only allocates slows by a few percent.
const ALLOCATION_PER_SCANNED_BYTE: u64 = 32;

/// A full collection is also due when the live size has grown by C's size divided by this, which bounds the
/// handed-over garbage that ordinary collections pile up.
const GROWTH_DIVISOR: u64 = 2;

/// Under stress, full collections are frequent enough to expose bugs yet do not take most of the time.
const STRESS_COLLECTIONS_PER_FULL: u64 = 16;

/// What a collection measured.
pub(crate) struct Outcome {
    pub depth: Depth,
    pub live_bytes: u64,
    /// The client's conservative roots.
    pub root_bytes: u64,
    /// C's static data and thread-locals, if they were scanned.
    pub static_bytes: Option<u64>,
}

/// Every counter is advisory, so relaxed ordering is enough.
#[derive(Default)]
pub(crate) struct Pacer {
    stress: Option<NonZeroU64>,
    wants_collection: AtomicBool,
    allocated_bytes: AtomicU64,
    stressed_allocations: AtomicU64,
    /// Heap and external bytes since the last collection, and their limit.
    spent_bytes: AtomicU64,
    budget_bytes: AtomicU64,
    static_bytes: AtomicU64,
    live_bytes_after_full: AtomicU64,
    since_full: SinceFull,
}

#[derive(Default)]
struct SinceFull {
    collections: AtomicU64,
    spent_bytes: AtomicU64,
    growth_bytes: AtomicU64,
}

impl Pacer {
    pub fn new(stress: Option<NonZeroU64>) -> Self {
        Self { stress, budget_bytes: MINIMUM_BUDGET_BYTES.into(), ..Self::default() }
    }

    #[inline]
    pub fn wants_collection(&self) -> bool {
        self.wants_collection.load(Relaxed)
    }

    pub fn request_collection(&self) {
        self.wants_collection.store(true, Relaxed);
    }

    pub fn allocated_bytes(&self) -> u64 {
        self.allocated_bytes.load(Relaxed)
    }

    /// Charges a run or a large object. Under stress each call is one allocation.
    pub fn note_allocation(&self, bytes: usize) {
        self.allocated_bytes.fetch_add(bytes as u64, Relaxed);
        self.spend(bytes);
        if let Some(period) = self.stress
            && (self.stressed_allocations.fetch_add(1, Relaxed) + 1) % period == 0
        {
            self.request_collection();
        }
    }

    /// Corrects the total for the ends of runs that were never handed out.
    pub fn note_unused(&self, bytes: usize) {
        self.allocated_bytes.fetch_sub(bytes as u64, Relaxed);
    }

    pub fn spend(&self, bytes: usize) {
        let spent_bytes = self.spent_bytes.fetch_add(bytes as u64, Relaxed).saturating_add(bytes as u64);
        if spent_bytes >= self.budget_bytes.load(Relaxed) {
            self.request_collection();
        }
    }

    pub fn due_depth(&self, malloc_bytes: u64) -> Depth {
        let SinceFull { collections, spent_bytes, growth_bytes } = &self.since_full;
        let c_bytes = malloc_bytes + self.static_bytes.load(Relaxed);
        let spent_bytes = spent_bytes.load(Relaxed).saturating_add(self.spent_bytes.load(Relaxed));

        let is_paid_for = spent_bytes / ALLOCATION_PER_SCANNED_BYTE >= c_bytes;
        let has_grown = growth_bytes.load(Relaxed) >= c_bytes / GROWTH_DIVISOR;
        let is_stress_turn =
            self.stress.is_some() && collections.load(Relaxed) + 1 >= STRESS_COLLECTIONS_PER_FULL;
        if is_paid_for || has_grown || is_stress_turn { Depth::Full } else { Depth::Ordinary }
    }

    /// Sets the next budget to the bytes that this collection had to read, and returns how many bytes of
    /// free pages should stay resident.
    pub fn note_collection(&self, outcome: &Outcome) -> usize {
        let SinceFull { collections, spent_bytes, growth_bytes } = &self.since_full;
        collections.fetch_add(1, Relaxed);
        spent_bytes.fetch_add(self.spent_bytes.swap(0, Relaxed), Relaxed);
        if outcome.depth == Depth::Full {
            collections.store(0, Relaxed);
            spent_bytes.store(0, Relaxed);
            self.live_bytes_after_full.store(outcome.live_bytes, Relaxed);
        }
        growth_bytes
            .store(outcome.live_bytes.saturating_sub(self.live_bytes_after_full.load(Relaxed)), Relaxed);
        if let Some(static_bytes) = outcome.static_bytes {
            self.static_bytes.store(static_bytes, Relaxed);
        }

        let budget_bytes = (outcome.live_bytes + outcome.root_bytes).max(MINIMUM_BUDGET_BYTES);
        self.budget_bytes.store(budget_bytes, Relaxed);
        self.wants_collection.store(false, Relaxed);
        (2 * budget_bytes).max(MINIMUM_KEPT_BYTES) as usize
    }
}
