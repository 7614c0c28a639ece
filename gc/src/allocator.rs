//! One thread's allocation: a bump pointer over a run of free cells, for each format and size class.
//!
//! A run is zeroed, recorded as allocated and charged to the budget as a whole, so the fast path has only
//! the cursor to update. Under stress a run is one cell, which sends every allocation down the slow path.

use std::mem::offset_of;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use crate::block::Shape;
use crate::cell::Cells;
use crate::collector::Collector;
use crate::config::Format;
use crate::page_heap::NewBlock;
use crate::platform;
use crate::size_class::{GRANULE_BYTES, SizeClass};
use crate::space::{Kind, Loan};

/// Longer runs take the slow path less often. Shorter ones are still in the nearest cache when they are
/// filled, and touch less memory for a class that is hardly used.
const RUN_BYTES: usize = 4 << 10;

/// The cells from `cursor` to `limit` are zeroed and ready to hand out.
#[derive(Clone, Copy)]
#[repr(C)]
struct Run {
    cursor: usize,
    limit: usize,
}

impl Run {
    const EMPTY: Self = Self { cursor: 0, limit: 0 };
}

/// Where generated code finds the bump pointer for one format and size.
///
/// ```text
/// new = cursor + step_bytes
/// if new > limit (unsigned) { call Allocator::allocate } else { object = cursor; cursor = new }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FastPath {
    /// The offset of the cursor, a word, in the [`Allocator`].
    pub cursor_offset: usize,
    /// The offset of the limit, a word, in the [`Allocator`].
    pub limit_offset: usize,
    /// The size of the cell.
    pub step_bytes: usize,
}

/// Allocates from a collector on behalf of one thread. Objects are zeroed and aligned to 16 bytes.
///
/// No method collects. An allocator may be moved, and sent to another thread.
#[repr(C)]
pub struct Allocator {
    runs: [Run; Kind::COUNT],
    /// The block that each run is in.
    loans: [Option<Loan>; Kind::COUNT],
    collector: Arc<Collector>,
}

impl Allocator {
    /// An allocator that holds no memory yet.
    pub fn new(collector: Arc<Collector>) -> Self {
        Self { runs: [Run::EMPTY; Kind::COUNT], loans: [None; Kind::COUNT], collector }
    }

    /// The collector that this allocates from.
    pub fn collector(&self) -> &Arc<Collector> {
        &self.collector
    }

    /// The layout of [`Self::try_allocate`] for these arguments, or `None` if the object is too large for it.
    #[inline]
    pub const fn fast_path(format: Format, bytes: usize) -> Option<FastPath> {
        let Some(class) = SizeClass::of(format.padded_bytes(bytes)) else { return None };
        let run_offset = offset_of!(Self, runs) + Kind { format, class }.index() * size_of::<Run>();
        Some(FastPath {
            cursor_offset: run_offset + offset_of!(Run, cursor),
            limit_offset: run_offset + offset_of!(Run, limit),
            step_bytes: class.cell_bytes(),
        })
    }

    /// Allocates if that takes no more than moving a cursor.
    #[inline]
    pub fn try_allocate(&mut self, format: Format, bytes: usize) -> Option<NonNull<u8>> {
        self.bump(Kind { format, class: SizeClass::of(format.padded_bytes(bytes))? })
    }

    /// Allocates, or returns `None` when memory has run out. Afterwards the collector may
    /// [want a collection](Collector::wants_collection).
    #[inline]
    pub fn allocate(&mut self, format: Format, bytes: usize) -> Option<NonNull<u8>> {
        self.try_allocate(format, bytes).or_else(|| self.allocate_aligned(format, bytes, GRANULE_BYTES))
    }

    /// Like [`Self::allocate`], at a multiple of `alignment`.
    ///
    /// # Panics
    ///
    /// If `alignment` is not a power of two.
    pub fn allocate_aligned(
        &mut self,
        format: Format,
        bytes: usize,
        alignment: usize,
    ) -> Option<NonNull<u8>> {
        assert!(alignment.is_power_of_two(), "the alignment {alignment} is not a power of two");
        let bytes = format.padded_bytes(bytes);
        let object = match SizeClass::of_aligned(bytes, alignment).map(|class| Kind { format, class }) {
            Some(kind) => self.bump(kind).or_else(|| self.refill_and_bump(kind)),
            None if bytes > platform::physical_memory_bytes() => return None,
            None => self.allocate_large(format, bytes, alignment),
        };
        if object.is_none() {
            self.collector.pacer.request_collection();
        }
        object
    }

    #[inline]
    fn bump(&mut self, kind: Kind) -> Option<NonNull<u8>> {
        let run = &mut self.runs[kind.index()];
        let (object, next) = (run.cursor, run.cursor + kind.class.cell_bytes());
        if next > run.limit {
            return None;
        }
        run.cursor = next;
        // SAFETY: A run with room lies in mapped memory.
        Some(unsafe { NonNull::new_unchecked(object as *mut u8) })
    }

    fn refill_and_bump(&mut self, kind: Kind) -> Option<NonNull<u8>> {
        let addresses = match self.claim_run(kind, self.runs[kind.index()].limit) {
            Some(addresses) => addresses,
            None => {
                let loan = self.collector.space().lend(kind)?;
                self.loans[kind.index()] = Some(loan);
                self.claim_run(kind, loan.block.start())?
            }
        };
        self.collector.pacer.note_allocation(addresses.len());
        self.runs[kind.index()] = Run { cursor: addresses.start, limit: addresses.end };
        self.bump(kind)
    }

    /// Claims the first free run at or after the address `from` in the block on loan.
    fn claim_run(&mut self, kind: Kind, from: usize) -> Option<Range<usize>> {
        let Loan { block, was_empty } = self.loans[kind.index()]?;
        let is_stressed = self.collector.config.stress.is_some();
        let most_cells = if is_stressed { 1 } else { RUN_BYTES.div_ceil(block.cell_bytes()) };
        // SAFETY: The block is on loan to this allocator.
        unsafe { Cells::new(block) }.claim_run(block.index_of(from)?, most_cells, was_empty)
    }

    fn allocate_large(&mut self, format: Format, bytes: usize, alignment: usize) -> Option<NonNull<u8>> {
        let shape = Shape::Large { bytes, alignment };
        let NewBlock { block, is_zeroed } = self.collector.space().acquire(format, shape)?;
        let object = NonNull::new(block.start() as *mut u8)?;
        if !is_zeroed {
            // SAFETY: The cell is new, and so is known to nobody else.
            unsafe { object.write_bytes(0, block.cell_bytes()) };
        }
        self.collector.pacer.note_allocation(block.cell_bytes());
        Some(object)
    }

    /// Gives up all runs and blocks. The unused cells are unreachable, so the next sweep frees them.
    pub(crate) fn retire(&mut self) {
        self.collector.pacer.note_unused(self.runs.iter().map(|run| run.limit - run.cursor).sum());
        self.runs.fill(Run::EMPTY);
        self.loans.fill(None);
    }
}

impl Drop for Allocator {
    fn drop(&mut self) {
        self.retire();
    }
}
