//! The policy: when to collect, how deep, and how much free memory to keep.
//!
//! Each kind of work is paid for by allocation in proportion to it, so the collector's share of the run time
//! stays bounded whatever the size of the live data, the stacks or C's heap.
//!
//! A major collection, which is any but a minor one, grants headroom: as many bytes as it had to read, and
//! more in a small heap. Without generations that is the budget until the next collection. With them it is dealt
//! out as nurseries for as long as minor collections pay, so the heap is never much larger than it would be without.

use std::num::NonZeroU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::config::{Config, Depth};

/// For each thread that allocates. A larger floor spreads the fixed cost of a collection further; a smaller
/// one keeps new objects in cache.
const MINIMUM_BUDGET_BYTES: u64 = 4 << 20;

/// A small heap gets this many times its live data as headroom, up to the size below. Collecting it less often
/// costs little memory.
const SMALL_HEAP_FACTOR: u64 = 3;
const SMALL_HEAP_HEADROOM_BYTES: u64 = 32 << 20;

/// While minor collections fail to pay, each trial is followed by twice as many major ones, up to this many.
const MOST_SKIPPED_TRIALS: u64 = 8;

/// Free pages stay resident up to twice the budget, and at least this much. Keeping more saves page faults
/// when the live size swings, and makes an idle process larger.
const MINIMUM_KEPT_BYTES: u64 = 16 << 20;

/// A nursery is this many times what the last minor collection read. More saves time and costs memory.
const NURSERY_PER_READ_BYTE: u64 = 16;

/// The first nursery after a major collection is this fraction of the headroom, which bounds the work that
/// is wasted in finding out that everything survives.
const TRIAL_DIVISOR: u64 = 8;

/// Old objects that die are noticed after this many headrooms of allocation, even if nothing is promoted.
const HEADROOMS_PER_MAJOR: u64 = 16;

/// A byte of C's memory is scanned once for this many bytes allocated. Scanning a byte costs about twice as
/// much as allocating one, so a program that only allocates slows by a few percent.
const ALLOCATION_PER_SCANNED_BYTE: u64 = 32;

/// A full collection is also due when the live size has grown by C's size divided by this, which bounds the
/// handed-over garbage that ordinary collections pile up.
const GROWTH_DIVISOR: u64 = 2;

/// What stopping the threads and finding C's memory costs, as bytes read. Less would close dead objects' files sooner.
const FULL_COLLECTION_FIXED_BYTES: u64 = 4 << 20;

/// Under stress, each depth is frequent enough to expose bugs, yet the deep ones do not take all the time.
const STRESS_COLLECTIONS_PER_FULL: u64 = 16;
const STRESS_COLLECTIONS_PER_MAJOR: u64 = 4;

/// How many threads can run at once.
pub(crate) static PROCESSOR_COUNT: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// What a collection measured.
pub(crate) struct Outcome {
    pub depth: Depth,
    /// Whether it was to be a full one, which not every process can have.
    pub was_full_asked: bool,
    pub live_bytes: u64,
    /// The ranges and words that the client marked.
    pub root_bytes: u64,
    /// All that marking read, roots included.
    pub read_bytes: u64,
    /// What a minor collection reads of the old objects even if none has changed.
    pub revisited_bytes: u64,
    /// C's static data and thread-locals, if they were scanned.
    pub static_bytes: Option<u64>,
    pub malloc_bytes: u64,
    /// How many allocators have been busy since the collection before.
    pub allocator_count: usize,
    /// What is left below the heap's limit.
    pub room_bytes: u64,
    pub is_exhausted: bool,
}

/// Keeps the flags that every thread polls off the cache lines that every thread writes.
#[derive(Default)]
#[repr(align(64))]
struct Flags {
    wants_collection: AtomicBool,
    is_exhausted: AtomicBool,
    /// An allocation was refused, so the next collection should free all that it can.
    has_refused: AtomicBool,
}

/// Every counter is advisory, so relaxed ordering is enough.
#[derive(Default)]
pub(crate) struct Pacer {
    flags: Flags,
    stress: Option<NonZeroU64>,
    is_generational: bool,
    heap_floor_bytes: u64,
    allocated_bytes: AtomicU64,
    stressed_allocations: AtomicU64,
    /// Heap and external bytes since the last collection, and their limit.
    spent_bytes: AtomicU64,
    budget_bytes: AtomicU64,
    /// The external bytes since the last major collection, all of which old objects may be holding.
    external_bytes: AtomicU64,
    /// Those of the external bytes since the last full collection that only the next can release.
    handed_over_bytes: AtomicU64,
    plan: Mutex<Plan>,
}

/// What only a collection changes.
#[derive(Default)]
struct Plan {
    is_major_due: bool,
    /// The one reason for that which also counts under stress: half the headroom has been promoted.
    is_crowded: bool,
    /// How many major collections go by before minor ones are tried again, and what that count started at.
    trials_to_skip: u64,
    backoff: u64,
    headroom_bytes: u64,
    kept_bytes: u64,
    static_bytes: u64,
    /// The least size that `malloc`'s heap has been seen to have since the last full collection.
    malloc_bytes: u64,
    live_bytes: u64,
    since_major: Period,
    since_full: Period,
}

/// The time since the last collection of some depth.
#[derive(Default)]
struct Period {
    first_live_bytes: u64,
    collections: u64,
    spent_bytes: u64,
}

impl Period {
    fn extend_or_restart(&mut self, restarts: bool, spent_bytes: u64, live_bytes: u64) {
        self.collections += 1;
        self.spent_bytes = self.spent_bytes.saturating_add(spent_bytes);
        if restarts {
            *self = Self { first_live_bytes: live_bytes, ..Self::default() };
        }
    }

    fn growth_bytes(&self, live_bytes: u64) -> u64 {
        live_bytes.saturating_sub(self.first_live_bytes)
    }
}

impl Pacer {
    pub fn new(config: &Config) -> Self {
        let heap_floor_bytes = config.heap_floor_bytes as u64;
        let headroom_bytes = heap_floor_bytes.max(MINIMUM_BUDGET_BYTES);
        let budget_bytes = if config.generational { MINIMUM_BUDGET_BYTES } else { headroom_bytes };
        Self {
            stress: config.stress,
            is_generational: config.generational,
            heap_floor_bytes,
            budget_bytes: budget_bytes.into(),
            plan: Mutex::new(Plan { headroom_bytes, ..Plan::default() }),
            ..Self::default()
        }
    }

    fn plan(&self) -> MutexGuard<'_, Plan> {
        self.plan.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn wants_collection(&self) -> bool {
        self.flags.wants_collection.load(Relaxed)
    }

    #[inline]
    pub fn is_exhausted(&self) -> bool {
        self.flags.is_exhausted.load(Relaxed)
    }

    /// Whether memory is too short for a minor collection to be worth trying.
    pub fn is_pressed(&self) -> bool {
        self.is_exhausted() || self.flags.has_refused.load(Relaxed)
    }

    fn request_collection(&self) {
        self.flags.wants_collection.store(true, Relaxed);
    }

    pub fn note_refusal(&self) {
        self.flags.has_refused.store(true, Relaxed);
        self.request_collection();
    }

    pub fn note_exhaustion(&self) {
        self.flags.is_exhausted.store(true, Relaxed);
        self.request_collection();
    }

    pub fn allocated_bytes(&self) -> u64 {
        self.allocated_bytes.load(Relaxed)
    }

    /// Charges some runs or a large object. Under stress each call is one allocation.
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

    pub fn note_external(&self, bytes: usize) {
        self.external_bytes.fetch_add(bytes as u64, Relaxed);
        self.spend(bytes);
    }

    pub fn note_handed_over(&self, bytes: usize) {
        self.handed_over_bytes.fetch_add(bytes as u64, Relaxed);
    }

    /// Whether handed-over objects may be holding as much outside the heap as a full collection has to read. All
    /// that `malloc` has given since the last one may be theirs.
    fn is_much_handed_over(&self, plan: &Plan, malloc_bytes: u64) -> bool {
        let noted_bytes = self.handed_over_bytes.load(Relaxed);
        let held_bytes = plan.malloc_bytes.min(malloc_bytes);
        let work_bytes = FULL_COLLECTION_FIXED_BYTES + plan.live_bytes + held_bytes + plan.static_bytes;
        noted_bytes > 0 && noted_bytes + (malloc_bytes - held_bytes) >= work_bytes
    }

    /// Charges bytes that the next collection may free, whether or not they are cells.
    pub fn spend(&self, bytes: usize) {
        let spent_bytes = self.spent_bytes.fetch_add(bytes as u64, Relaxed).saturating_add(bytes as u64);
        if spent_bytes >= self.budget_bytes.load(Relaxed) {
            self.request_collection();
        }
    }

    pub fn due_depth(&self, malloc_bytes: u64) -> Depth {
        let plan = self.plan();
        let turn = plan.since_full.collections + 1;
        if self.is_pressed() || self.is_much_handed_over(&plan, malloc_bytes) {
            return Depth::Full;
        }
        if self.is_generational && self.stress.is_some() && !plan.is_crowded {
            return match turn {
                _ if turn.is_multiple_of(STRESS_COLLECTIONS_PER_FULL) => Depth::Full,
                _ if turn.is_multiple_of(STRESS_COLLECTIONS_PER_MAJOR) => Depth::Ordinary,
                _ => Depth::Minor,
            };
        }
        if self.is_generational && !plan.is_major_due {
            return Depth::Minor;
        }

        let c_bytes = malloc_bytes + plan.static_bytes;
        let spent_bytes = plan.since_full.spent_bytes.saturating_add(self.spent_bytes.load(Relaxed));
        let is_paid_for = spent_bytes / ALLOCATION_PER_SCANNED_BYTE >= c_bytes;
        let has_grown = plan.since_full.growth_bytes(plan.live_bytes) >= c_bytes / GROWTH_DIVISOR;
        let is_stress_turn = self.stress.is_some() && turn >= STRESS_COLLECTIONS_PER_FULL;
        if is_paid_for || has_grown || is_stress_turn { Depth::Full } else { Depth::Ordinary }
    }

    /// Sets the next budget, and returns how many bytes of free pages should stay resident.
    pub fn note_collection(&self, outcome: &Outcome) -> usize {
        let &Outcome { depth, live_bytes, .. } = outcome;
        let mut plan = self.plan();
        let spent_bytes = self.spent_bytes.swap(0, Relaxed);
        plan.since_major.extend_or_restart(depth != Depth::Minor, spent_bytes, live_bytes);
        plan.since_full.extend_or_restart(depth == Depth::Full, spent_bytes, live_bytes);
        plan.static_bytes = outcome.static_bytes.unwrap_or(plan.static_bytes);
        plan.live_bytes = live_bytes;
        if outcome.was_full_asked {
            plan.malloc_bytes = u64::MAX;
            self.handed_over_bytes.store(0, Relaxed);
        }
        plan.malloc_bytes = plan.malloc_bytes.min(outcome.malloc_bytes);

        let thread_count = if outcome.allocator_count > 1 { *PROCESSOR_COUNT } else { 1 };
        let floor_bytes = MINIMUM_BUDGET_BYTES * outcome.allocator_count.clamp(1, thread_count) as u64;
        let budget_bytes = if depth == Depth::Minor {
            self.budget_after_minor(&mut plan, outcome, spent_bytes, floor_bytes)
        } else {
            self.budget_after_major(&mut plan, outcome, floor_bytes)
        };
        // Collecting short of the limit leaves room for a large object, which cannot wait for a collection.
        let budget_bytes = budget_bytes.min((outcome.room_bytes / 4 * 3).max(live_bytes / 32));
        plan.kept_bytes = plan.kept_bytes.max(2 * budget_bytes).max(MINIMUM_KEPT_BYTES);

        self.budget_bytes.store(budget_bytes, Relaxed);
        self.flags.is_exhausted.store(outcome.is_exhausted && depth != Depth::Minor, Relaxed);
        self.flags.has_refused.store(false, Relaxed);
        self.flags.wants_collection.store(false, Relaxed);
        plan.kept_bytes.min(outcome.room_bytes) as usize
    }

    fn budget_after_major(&self, plan: &mut Plan, outcome: &Outcome, floor_bytes: u64) -> u64 {
        let granted_bytes = self.heap_floor_bytes.saturating_sub(outcome.live_bytes).max(floor_bytes);
        let headroom_bytes = (outcome.live_bytes + outcome.root_bytes)
            .max((outcome.live_bytes * SMALL_HEAP_FACTOR).min(SMALL_HEAP_HEADROOM_BYTES))
            .max(granted_bytes);
        (plan.headroom_bytes, plan.kept_bytes) = (headroom_bytes, headroom_bytes.saturating_mul(2));
        plan.is_crowded = false;
        self.external_bytes.store(0, Relaxed);

        let fixed_bytes = outcome.root_bytes + outcome.revisited_bytes;
        plan.is_major_due =
            !self.is_generational || fixed_bytes > headroom_bytes / 4 || plan.trials_to_skip > 0;
        plan.trials_to_skip = plan.trials_to_skip.saturating_sub(1);
        if plan.is_major_due {
            return headroom_bytes;
        }
        (headroom_bytes / TRIAL_DIVISOR)
            .max(fixed_bytes * NURSERY_PER_READ_BYTE)
            .clamp(floor_bytes, headroom_bytes)
    }

    fn budget_after_minor(
        &self,
        plan: &mut Plan,
        outcome: &Outcome,
        spent_bytes: u64,
        floor_bytes: u64,
    ) -> u64 {
        let promoted_bytes = plan.since_major.growth_bytes(outcome.live_bytes);
        let growth_bytes = promoted_bytes.saturating_add(self.external_bytes.load(Relaxed));
        let rest_bytes = plan.headroom_bytes.saturating_sub(promoted_bytes).max(floor_bytes);
        // A major collection reads a byte for each that is allocated.
        let has_paid = outcome.read_bytes <= spent_bytes / 2;
        plan.is_crowded = growth_bytes >= plan.headroom_bytes.min(outcome.room_bytes) / 2;
        plan.is_major_due = !has_paid
            || outcome.is_exhausted
            || plan.is_crowded
            || plan.since_major.spent_bytes / HEADROOMS_PER_MAJOR >= plan.headroom_bytes;
        if !has_paid {
            plan.trials_to_skip = plan.backoff;
            plan.backoff = (2 * plan.backoff).clamp(1, MOST_SKIPPED_TRIALS);
            return rest_bytes;
        }
        plan.backoff = 0;
        // The nursery and the free pages shrink by steps, since survival comes in waves.
        plan.kept_bytes -= plan.kept_bytes / 4;
        let last_bytes = self.budget_bytes.load(Relaxed);
        (outcome.read_bytes * NURSERY_PER_READ_BYTE)
            .max(last_bytes - last_bytes / 4)
            .clamp(floor_bytes, rest_bytes)
    }
}
