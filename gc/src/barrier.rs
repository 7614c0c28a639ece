//! The write barrier, and the cards that it marks.
//!
//! A card is a byte that stands for 512 bytes of the heap. Between collections, a word of an old
//! [`Tagged`](crate::Format::Tagged) object that refers to a young object has a dirty card.
//!
//! Every mapping of a collector starts at a multiple of [`BARRIER_ALIGNMENT`], and its objects start within
//! that distance. Its cards lie just below it in descending order, so one formula serves objects of any size,
//! and it reads no memory.

use std::ops::Range;
use std::slice;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use crate::block::Block;

/// Rounding the address of an object down to a multiple of this gives the base of its cards.
pub const BARRIER_ALIGNMENT: usize = 4 << 20;

/// The logarithm of the bytes that a card stands for. Smaller cards leave less to scan around each store,
/// and more cards to look through.
pub const CARD_SHIFT: u32 = 9;

/// What the barrier stores in a card.
pub const CARD_DIRTY: u8 = 1;

const CARD_CLEAN: u8 = 0;

/// Nearly all cards are clean, so they are looked through this many at a time.
const GROUP_CARDS: usize = 32;

#[inline(always)]
fn card_address(object: usize, slot: usize) -> usize {
    let base = object & !(BARRIER_ALIGNMENT - 1);
    base - 1 - ((slot - base) >> CARD_SHIFT)
}

/// Records a store of a reference at the address `slot` of a [`Tagged`](crate::Format::Tagged) object.
/// Generated code does the same with:
///
/// ```text
/// base = object & !(BARRIER_ALIGNMENT - 1)
/// store the byte CARD_DIRTY at base - 1 - ((slot - base) >> CARD_SHIFT)
/// ```
///
/// A store needs no barrier if no collection can have run since its object was allocated. Threads may race
/// here freely. One that can be stopped between the barrier and the store must run the barrier first: the
/// collection then finds the reference in a register, and makes its target old.
///
/// # Safety
///
/// `object` is in the first 16 bytes of a cell of some collector, of any format, and `slot` is in that cell.
#[inline(always)]
pub unsafe fn write_barrier(object: usize, slot: usize) {
    // SAFETY: The cell's mapping has a card for each of its addresses.
    unsafe { AtomicU8::from_ptr(card_address(object, slot) as *mut u8) }.store(CARD_DIRTY, Relaxed);
}

/// Like [`write_barrier`], for stores to all the addresses in `slots`, which may be empty.
///
/// # Safety
///
/// As for [`write_barrier`], for each of the addresses.
#[inline]
pub unsafe fn write_barrier_range(object: usize, slots: Range<usize>) {
    if !slots.is_empty() {
        for card in card_address(object, slots.end - 1)..=card_address(object, slots.start) {
            // SAFETY: The cell's mapping has a card for each of its addresses.
            unsafe { AtomicU8::from_ptr(card as *mut u8) }.store(CARD_DIRTY, Relaxed);
        }
    }
}

/// The room that the cards of a mapping take.
pub(crate) fn table_bytes(mapped_bytes: usize) -> usize {
    mapped_bytes >> CARD_SHIFT
}

/// The cards of one block, from that of its last address to that of its first.
pub(crate) struct Cards<'collection> {
    cards: &'collection mut [u8],
    end: usize,
}

impl Cards<'_> {
    /// # Safety
    ///
    /// The block is a collector's, and no other thread uses its cards while the result lives.
    pub unsafe fn new(block: &Block) -> Self {
        let pages = block.pages();
        let lowest = card_address(pages.start, pages.end - 1) as *mut u8;
        // SAFETY: The block's mapping has these cards, and the caller promises exclusion.
        Self { cards: unsafe { slice::from_raw_parts_mut(lowest, table_bytes(pages.len())) }, end: pages.end }
    }

    pub fn is_dirty(&self, address: usize) -> bool {
        self.cards[(self.end - 1 - address) >> CARD_SHIFT] != CARD_CLEAN
    }

    /// Cleans the cards, and visits the addresses of each run of dirty ones. Those that were clean are not
    /// written, so a table that no barrier has touched costs no memory.
    pub fn clean(&mut self, mut visit: impl FnMut(Range<usize>)) {
        let (groups, _) = self.cards.as_chunks_mut::<GROUP_CARDS>();
        for (index, group) in groups.iter_mut().enumerate() {
            if *group != [CARD_CLEAN; GROUP_CARDS] {
                let mut end = self.end - ((index * GROUP_CARDS) << CARD_SHIFT);
                for run in group.chunk_by(u8::eq) {
                    let start = end - (run.len() << CARD_SHIFT);
                    if run[0] != CARD_CLEAN {
                        visit(start..end);
                    }
                    end = start;
                }
                group.fill(CARD_CLEAN);
            }
        }
    }
}
