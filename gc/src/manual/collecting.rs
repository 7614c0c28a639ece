//! Freeing the `malloc` blocks that nothing reaches, for a collector that [asks for it](crate::Config).
//!
//! Marks are a byte for each cell, in the block's side table. They mean something only while the threads are
//! stopped, from [`begin_marking`] to [`sweep`]. A thread may be stopped inside `malloc` or `free`; its cell
//! is then sealed, or else its address is in a register or at the head of a list, and so gets marked.

use std::cell::Cell;
use std::ops::Range;
use std::slice;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicUsize};

use super::central::{self, cell_at};
use super::depot::Lane;
use super::free_list::{self, FreeList};
use super::{SCANNED, Shared, UNSCANNED};
use crate::block::Block;
use crate::c_memory::for_each_readable;
use crate::page_table::{self, Owner};

/// A larger floor spreads the cost of stopping threads and listing mappings, and lets more garbage pile up.
const MINIMUM_BUDGET_BYTES: usize = 16 << 20;

/// Large blocks earn only this fraction of their size as budget. They are read in sequence, which is quick, and are
/// the likeliest to be kept by a stale word. A larger divisor saves memory, and reads them more often.
const LARGE_DIVISOR: usize = 2;

/// A collection is due when the program holds this much. One that frees what it allocates never gets there.
static DUE_BYTES: AtomicUsize = AtomicUsize::new(usize::MAX);
static HOOK: OnceLock<fn()> = OnceLock::new();

/// What is known of a cell.
#[derive(Clone, Copy)]
pub(crate) enum Mark {
    Unreached,
    Reached,
    /// It counts as reached, and is not to be set aside as a part.
    Settled,
}

/// The marks of one block.
pub(super) struct Marks {
    side_table: Cell<Option<usize>>,
    /// The whole table of a large block.
    single: AtomicU8,
    /// False for a block that is new since marking began, or has a guard page. All its cells are roots.
    is_collectable: Cell<bool>,
}

impl Marks {
    pub fn reset(&self, side_table: Option<usize>) {
        self.side_table.set(side_table);
        self.is_collectable.set(false);
    }
}

fn marks_of(block: &Block) -> &[AtomicU8] {
    let marks = &block.manual.marks;
    match marks.side_table.get() {
        // SAFETY: The side table is this block's, and has a byte for each cell.
        Some(table) => unsafe {
            slice::from_raw_parts(table as *const AtomicU8, block.manual.carved_count())
        },
        None => slice::from_ref(&marks.single),
    }
}

/// Sets the function that `malloc` calls while a collection of its blocks is due. Only the first call counts.
///
/// The hook runs on any thread, whenever that has used up its cache. No lock of the heaps is held, but any
/// other may be, so it should do no more than ask for a collection, or else make one with a single marker.
pub fn on_collection_due(hook: fn()) {
    HOOK.get_or_init(|| hook);
}

/// Whether `malloc` blocks are being collected, and enough of them have piled up.
#[inline]
pub fn is_collection_due() -> bool {
    SCANNED.held_bytes() >= DUE_BYTES.load(Relaxed)
}

pub(super) fn call_hook_if_due() {
    if is_collection_due()
        && let Some(hook) = HOOK.get()
    {
        hook();
    }
}

pub(crate) fn start_collecting() {
    SCANNED.padding_bytes.store(1, Relaxed);
    schedule_collection(0);
}

/// Lets the heap grow in proportion to the work of a collection, which reads it and `other_bytes`.
pub(crate) fn schedule_collection(other_bytes: usize) {
    let Shared { small_bytes, large_bytes, .. } = &SCANNED.shared;
    let work_bytes = small_bytes.load(Relaxed) + large_bytes.load(Relaxed) / LARGE_DIVISOR + other_bytes;
    DUE_BYTES.store(SCANNED.held_bytes() + work_bytes.max(MINIMUM_BUDGET_BYTES), Relaxed);
}

/// Gives all cells the same mark.
///
/// # Safety
///
/// The other threads are stopped.
pub(crate) unsafe fn begin_marking(first: Mark) {
    for block in SCANNED.lock().blocks() {
        let (cells, mut is_whole) = (block.addresses(0..block.manual.carved_count()), false);
        for_each_readable(cells.clone(), |readable| is_whole = readable == cells);
        block.manual.marks.is_collectable.set(is_whole);
        marks_of(block).iter().for_each(|mark| mark.store(first as u8, Relaxed));
    }
}

/// Gives the live cell that holds `address`, which may be any word, if it had the mark `from`. It then has `to`.
///
/// # Safety
///
/// Marking has begun, and the other threads are still stopped.
#[inline]
pub(crate) unsafe fn change_mark(address: usize, from: Mark, to: Mark) -> Option<Range<usize>> {
    let block = page_table::find(address, Owner::SCANNED)?;
    let index = block.index_of(address).filter(|_| block.manual.marks.is_collectable.get())?;
    let mark = marks_of(block).get(index).filter(|mark| mark.load(Relaxed) == from as u8)?;
    // Two markers that race here both scan the cell, which does no harm.
    mark.store(to as u8, Relaxed);
    // SAFETY: The cell is carved and readable.
    (!unsafe { free_list::is_free(cell_at(block, index)) }).then(|| block.addresses(index..index + 1))
}

fn is_unreached(mark: &AtomicU8) -> bool {
    mark.load(Relaxed) == Mark::Unreached as u8
}

/// Visits the live cells that count as reached, or that have no marks.
///
/// # Safety
///
/// Marking has begun, the other threads are still stopped, and `visit` does not call `malloc`.
pub(crate) unsafe fn for_each_reached(mut visit: impl FnMut(Range<usize>)) {
    for block in SCANNED.lock().blocks() {
        let marks = if block.manual.marks.is_collectable.get() { marks_of(block) } else { &[] };
        let visit_run = |run: Range<usize>| {
            let mut start = run.start;
            for index in block.cells_in(&run).filter(|&index| marks.get(index).is_some_and(is_unreached)) {
                let cell = block.addresses(index..index + 1);
                visit(start..cell.start);
                start = cell.end;
            }
            visit(start..run.end);
        };
        // SAFETY: No other thread is running.
        unsafe { central::for_each_live_cell(block, visit_run) };
    }
}

/// Visits the live cells that are roots: those that cannot be collected, or all of them.
///
/// # Safety
///
/// The other threads are stopped, and `visit` does not call `malloc`.
pub(crate) unsafe fn for_each_root(are_all_roots: bool, mut visit: impl FnMut(Range<usize>)) {
    for block in SCANNED.lock().blocks() {
        if are_all_roots || !block.manual.marks.is_collectable.get() {
            // SAFETY: No other thread is running.
            unsafe { central::for_each_live_cell(block, &mut visit) };
        }
    }
}

/// Visits the live cells of the unscanned heap, which may hold the only pointer to a `malloc` block.
///
/// # Safety
///
/// The other threads are stopped, and `visit` does not allocate.
pub(crate) unsafe fn for_each_unscanned(mut visit: impl FnMut(Range<usize>)) {
    for block in UNSCANNED.lock().blocks() {
        // SAFETY: No other thread is running.
        unsafe { central::for_each_live_cell(block, &mut visit) };
    }
}

/// Frees the unmarked cells.
///
/// # Safety
///
/// Marking is complete, and the other threads are still stopped.
pub(crate) unsafe fn sweep() {
    let dead_cells = FreeList::new();
    for block in SCANNED.lock().blocks().filter(|block| block.manual.marks.is_collectable.get()) {
        for (index, _) in marks_of(block).iter().enumerate().filter(|(_, mark)| is_unreached(mark)) {
            let cell = cell_at(block, index);
            // SAFETY: The cell is carved and readable, and unless it is free nobody can reach it.
            unsafe {
                if !free_list::is_free(cell) {
                    // What the next holder leaves unwritten would keep other garbage alive.
                    cell.write_bytes(0, block.class().map_or(0, |class| class.cell_bytes()));
                    dead_cells.push(cell);
                }
            }
        }
    }
    // SAFETY: The cells are this heap's.
    unsafe { SCANNED.drain(Lane::default(), &dead_cells, usize::MAX) };
}
