//! The state of collected cells: a byte for each, in a table beside the block.
//!
//! The byte is zero exactly when the cell is free, so a stale reference can never revive a dead object.
//! Marks exist only during a collection. Threads touch different bytes: an allocator those of the free cells
//! in the block that it has to itself, and any thread that of an object which it holds.

use std::cell::Cell;
use std::ops::Range;
use std::slice;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8};

use crate::block::Block;
use crate::config::Format;
use crate::page_table::{self, Owner};

const FREE: u8 = 0;
const ALLOCATED: u8 = 1;
const HANDED_OVER: u8 = 2;
const MARKED: u8 = 4;

/// Words made of this byte are no valid address, whether shifted or not.
const POISON: u8 = 0xde;

/// What a collector keeps in a block's descriptor.
pub(crate) struct CollectedPart {
    states: Cell<*mut u8>,
    format: Cell<Format>,
    /// Lets the sweep drop a wholly dead block without reading its states.
    has_marks: Cell<bool>,
    /// Lets an ordinary collection find its roots without reading every state.
    has_handed_over: AtomicBool,
    /// The whole table of a large block.
    single_state: AtomicU8,
}

/// An allocated cell.
#[derive(Clone, Copy)]
pub(crate) struct Object {
    block: &'static Block,
    index: usize,
}

impl Object {
    /// The object of the collector `owner` that holds `address`, which may be any word.
    #[inline]
    pub fn find(address: usize, owner: Owner) -> Option<Self> {
        let block = page_table::find(address, owner)?;
        let object = Self { block, index: block.index_of(address)? };
        (object.state().load(Relaxed) != FREE).then_some(object)
    }

    #[inline]
    fn state(&self) -> &AtomicU8 {
        // SAFETY: A collected block has a state for each cell, mapped for as long as its collector lives.
        unsafe { AtomicU8::from_ptr(self.block.collected.states.get().add(self.index)) }
    }

    #[inline]
    pub fn extent(self) -> Range<usize> {
        self.block.addresses(self.index..self.index + 1)
    }

    #[inline]
    pub fn format(self) -> Format {
        self.block.collected.format.get()
    }

    pub fn is_marked(self) -> bool {
        self.state().load(Relaxed) & MARKED != 0
    }

    /// Marks the object, and tells whether it was unmarked.
    #[inline]
    pub fn mark(self) -> bool {
        let state = self.state().load(Relaxed);
        if state & MARKED != 0 {
            return false;
        }
        self.state().store(state | MARKED, Relaxed);
        self.block.collected.has_marks.set(true);
        true
    }

    /// Needs no atomic exchange, since all threads that race here store the same byte.
    #[inline]
    pub fn hand_over(self) {
        let state = self.state().load(Relaxed);
        if state & HANDED_OVER == 0 {
            self.state().store(state | HANDED_OVER, Relaxed);
            self.block.collected.has_handed_over.store(true, Relaxed);
        }
    }
}

/// The cells of a collected block, for the one thread that may allocate from it or sweep it.
pub(crate) struct Cells(&'static Block);

impl Cells {
    /// Fills in the collector's part of a new block. A small one starts free, and a large one allocated.
    pub fn prepare(block: &Block, format: Format, side_table: Option<usize>) {
        let part = &block.collected;
        part.format.set(format);
        part.has_marks.set(false);
        part.has_handed_over.store(false, Relaxed);
        match block.class().and(side_table) {
            Some(table) => {
                part.states.set(table as *mut u8);
                // SAFETY: The side table is this block's, and has a byte for each cell.
                unsafe { part.states.get().write_bytes(FREE, block.cell_count()) };
            }
            None => {
                part.states.set(part.single_state.as_ptr());
                part.single_state.store(ALLOCATED, Relaxed);
            }
        }
    }

    /// # Safety
    ///
    /// The block is a collector's, and for as long as the result is used, either it is lent to the caller
    /// alone to allocate from, or the caller is collecting.
    pub unsafe fn new(block: &'static Block) -> Self {
        Self(block)
    }

    pub fn format(&self) -> Format {
        self.0.collected.format.get()
    }

    pub fn has_handed_over(&self) -> bool {
        self.0.collected.has_handed_over.load(Relaxed)
    }

    fn states(&self) -> &[AtomicU8] {
        // SAFETY: The table has a byte for each cell.
        unsafe { slice::from_raw_parts(self.0.collected.states.get().cast(), self.0.cell_count()) }
    }

    /// The states as plain bytes, over which loops vectorize.
    ///
    /// # Safety
    ///
    /// No other thread uses the states in `cells`, which is within the block.
    unsafe fn exclusive_states(&mut self, cells: Range<usize>) -> &mut [u8] {
        // SAFETY: The caller promises both bounds and exclusion.
        unsafe { slice::from_raw_parts_mut(self.0.collected.states.get().add(cells.start), cells.len()) }
    }

    /// Allocates and zeroes the first run of free cells at or after `from`, up to `most_cells` of them, and
    /// returns its addresses. The block may be known to be free from there on, which saves the search.
    pub fn claim_run(&mut self, from: usize, most_cells: usize, is_rest_free: bool) -> Option<Range<usize>> {
        let states = self.states();
        let is_free = |state: &AtomicU8| state.load(Relaxed) == FREE;
        let first = from + states.get(from..)?.iter().position(is_free)?;
        let window = &states[first..states.len().min(first + most_cells)];
        let count =
            if is_rest_free { window.len() } else { window.iter().take_while(|s| is_free(s)).count() };

        let addresses = self.0.addresses(first..first + count);
        // SAFETY: The cells are free, so only the thread that the block is lent to uses them or their states.
        unsafe {
            self.exclusive_states(first..first + count).fill(ALLOCATED);
            (addresses.start as *mut u8).write_bytes(0, addresses.len());
        }
        Some(addresses)
    }

    pub fn handed_over(&self) -> impl Iterator<Item = Object> {
        let states = if self.has_handed_over() { self.states() } else { &[] };
        let indexes = (0..states.len()).filter(|&index| states[index].load(Relaxed) & HANDED_OVER != 0);
        indexes.map(|index| Object { block: self.0, index })
    }

    /// Overwrites the objects that are about to be swept.
    ///
    /// # Safety
    ///
    /// The caller is collecting, and marking is complete.
    pub unsafe fn poison_unmarked(&mut self) {
        /// Few objects die between two collections under stress, so most groups are skipped at once.
        const GROUP_CELLS: usize = 64;

        let block = self.0;
        let is_dying = |state: u8| state != FREE && state & MARKED == 0;
        // SAFETY: No other thread uses the collector during a collection.
        let states = unsafe { self.exclusive_states(0..block.cell_count()) };
        for (first, group) in (0..).step_by(GROUP_CELLS).zip(states.chunks(GROUP_CELLS)) {
            if group.iter().fold(false, |any, &state| any | is_dying(state)) {
                for (index, _) in (first..).zip(group).filter(|&(_, &state)| is_dying(state)) {
                    let extent = Object { block, index }.extent();
                    // SAFETY: The object is dead.
                    unsafe { (extent.start as *mut u8).write_bytes(POISON, extent.len()) };
                }
            }
        }
    }

    /// Frees the unmarked cells, clears the marks and counts the survivors. A block with none is left as it
    /// is, and must be released.
    ///
    /// # Safety
    ///
    /// The caller is collecting, and marking is complete.
    pub unsafe fn sweep(&mut self) -> usize {
        let block = self.0;
        if !block.collected.has_marks.replace(false) {
            return 0;
        }
        let (mut survivors, mut all_states) = (0_u16, FREE);
        // SAFETY: No other thread uses the collector during a collection.
        for state in unsafe { self.exclusive_states(0..block.cell_count()) } {
            *state = if *state & MARKED == 0 { FREE } else { *state & !MARKED };
            survivors += u16::from(*state & ALLOCATED);
            all_states |= *state;
        }
        block.collected.has_handed_over.store(all_states & HANDED_OVER != 0, Relaxed);
        survivors.into()
    }
}
