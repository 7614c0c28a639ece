//! The pages of a manual heap, under its central lock, and the records of its blocks.
//!
//! A large block is made and released here. A small one belongs to a [depot](super::depot) in between.

use std::cell::Cell;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::Relaxed;

use super::collecting::Marks;
use super::depot::Lane;
use super::free_list::{self, FreeList};
use crate::block::{Block, Shape};
use crate::c_memory::for_each_readable;
use crate::page_heap::{NewBlock, PageHeap};
use crate::page_table::{self, Owner, PAGE_BYTES};
use crate::size_class::SizeClass;

/// Free pages stay resident up to this much, or half of the heap if that is more. Keeping more saves
/// page faults in a program that frees and allocates in waves, and makes an idle one larger.
const MINIMUM_KEPT_BYTES: usize = 32 << 20;

/// What a manual heap keeps in a block's descriptor.
pub(crate) struct ManualPart {
    pub(super) free_cells: FreeList,
    /// Only the cells below this index have ever been given out. `free` reads it without the lock.
    pub(super) carved_count: AtomicU16,
    /// The cells that the program or a thread's cache holds.
    pub(super) outstanding_count: Cell<u16>,
    /// Where a depot lists the block, while it does.
    pub(super) lane: Cell<Lane>,
    pub(super) marks: Marks,
}

impl ManualPart {
    fn reset(&self, given_count: u16, side_table: Option<usize>) {
        self.marks.reset(side_table);
        self.free_cells.clear();
        self.carved_count.store(given_count, Relaxed);
        self.outstanding_count.set(given_count);
    }

    #[inline]
    pub(super) fn carved_count(&self) -> usize {
        self.carved_count.load(Relaxed).into()
    }
}

/// Whether `address`, which is in the pages of `block`, is the start of a cell that has been carved.
#[inline]
pub(super) fn is_cell_start(block: &Block, address: usize) -> bool {
    block.index_of(address).is_some_and(|index| {
        index < block.manual.carved_count() && block.addresses(index..index + 1).start == address
    })
}

#[inline]
pub(super) fn cell_at(block: &Block, index: usize) -> NonNull<u8> {
    NonNull::new(block.addresses(index..index + 1).start as *mut u8).expect("no block is at address zero")
}

/// The block of a cell, which starts in the block's first page.
pub(super) fn block_at(cell: NonNull<u8>) -> &'static Block {
    page_table::descriptor(cell.as_ptr() as usize / PAGE_BYTES * PAGE_BYTES)
}

pub(super) struct Central {
    pages: PageHeap,
    /// The blocks of large cells.
    large_bytes: usize,
}

impl Central {
    pub const fn new(owner: Owner) -> Self {
        Self { pages: PageHeap::new(owner), large_bytes: 0 }
    }

    pub fn block_bytes(&self) -> usize {
        self.pages.used_bytes()
    }

    pub fn large_bytes(&self) -> usize {
        self.large_bytes
    }

    /// A cell of `bytes` that can grow in place to `room_bytes`, and whether it is zeroed.
    pub fn allocate_large(
        &mut self,
        bytes: usize,
        room_bytes: usize,
        alignment: usize,
    ) -> Option<(NonNull<u8>, bool)> {
        let shape = Shape::Large { bytes: room_bytes, alignment, is_growing: room_bytes > bytes };
        let NewBlock { block, is_zeroed } = self.acquire(shape, 1)?;
        block.resize_single_cell(bytes);
        self.large_bytes += block.pages().len();
        if !is_zeroed {
            // SAFETY: The cell is new.
            unsafe { free_list::break_seal(cell_at(block, 0)) };
        }
        Some((cell_at(block, 0), is_zeroed))
    }

    /// Makes a large cell hold `bytes`, which is more than its pages do, without copying it. On failure the
    /// cell is untouched.
    ///
    /// # Safety
    ///
    /// The cell is the caller's. After success only the result is used.
    pub unsafe fn grow_large(
        &mut self,
        cell: NonNull<u8>,
        bytes: usize,
        room_bytes: usize,
        alignment: usize,
    ) -> Option<NonNull<u8>> {
        let block = block_at(cell);
        let old_bytes = block.pages().len();
        // SAFETY: The block is not listed while its cell is in use, and the caller lets it move.
        let block = unsafe {
            self.pages.grow(block, (bytes, room_bytes), alignment, |block| block.manual.reset(1, None))
        }?;
        self.large_bytes += block.pages().len() - old_bytes;
        Some(cell_at(block, 0))
    }

    /// A block that has given out no cell.
    pub fn acquire_small(&mut self, class: SizeClass) -> Option<&'static Block> {
        Some(self.acquire(Shape::Small(class), 0)?.block)
    }

    /// A new block. If the system refuses, all that is unused goes back to it for a second try.
    fn acquire(&mut self, shape: Shape, given_count: u16) -> Option<NewBlock> {
        let prepare = |block: &Block, side_table| block.manual.reset(given_count, side_table);
        self.pages.acquire(shape, prepare).or_else(|| {
            self.pages.unmap_unused();
            self.pages.acquire(shape, prepare)
        })
    }

    /// # Safety
    ///
    /// The caller gives up `cell`, which is a large one of this heap.
    pub unsafe fn free_large(&mut self, cell: NonNull<u8>) {
        let block = block_at(cell);
        self.large_bytes -= block.pages().len();
        // SAFETY: The block's only cell is given up.
        unsafe { self.release(block) };
    }

    /// # Safety
    ///
    /// As for [`PageHeap::release`].
    pub unsafe fn release(&mut self, block: &Block) {
        // SAFETY: The caller's promise is the same.
        unsafe { self.pages.release(block) };
        let kept_bytes = MINIMUM_KEPT_BYTES.max(self.pages.used_bytes() / 2);
        if self.pages.dirty_bytes() > kept_bytes {
            // Going well below the limit spreads the system calls over many releases.
            self.pages.trim(kept_bytes / 2);
        }
    }

    pub fn shrink(&mut self, kept_bytes: usize) -> bool {
        self.pages.shrink(kept_bytes)
    }

    pub fn blocks(&self) -> impl Iterator<Item = &'static Block> {
        self.pages.blocks()
    }
}

/// Visits the readable parts of the cells that the program holds.
///
/// # Safety
///
/// The block is a manual heap's, and no other thread is running.
pub(super) unsafe fn for_each_live_cell(block: &Block, mut visit: impl FnMut(Range<usize>)) {
    for_each_readable(block.addresses(0..block.manual.carved_count()), |readable| {
        let index_of = |address| block.index_of(address).expect("the address is in a carved cell");
        // Neighbours are visited as one range, which spreads the visitor's fixed cost.
        let mut live_start = readable.start;
        for index in index_of(readable.start)..=index_of(readable.end - 1) {
            let cell = block.addresses(index..index + 1);
            // SAFETY: The start of the cell is carved and readable, and no thread is changing it.
            if cell.start >= readable.start && unsafe { free_list::is_free(cell_at(block, index)) } {
                if live_start < cell.start {
                    visit(live_start..cell.start);
                }
                live_start = cell.end;
            }
        }
        if live_start < readable.end {
            visit(live_start..readable.end);
        }
    });
}
