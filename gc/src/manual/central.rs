//! The part of a manual heap that threads share, under its lock.
//!
//! A small block is listed as open exactly when it has a cell to give, and goes back to the page heap when
//! its last cell returns. Cells are carved off in address order as needed, so the rest stays untouched.

use std::cell::Cell;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::Relaxed;

use super::free_list::{self, FreeList};
use crate::block::{Block, BlockList, Shape};
use crate::c_memory::for_each_readable;
use crate::page_heap::{NewBlock, PageHeap};
use crate::page_table::{self, Owner, PAGE_BYTES};
use crate::size_class::SizeClass;

/// Free pages stay resident up to this much, or a quarter of the heap if that is more. Keeping more saves
/// page faults in a program that frees and allocates in waves, and makes an idle one larger.
const MINIMUM_KEPT_BYTES: usize = 16 << 20;

/// What a manual heap keeps in a block's descriptor.
pub(crate) struct ManualPart {
    free_cells: FreeList,
    /// Only the cells below this index have ever been given out. `free` reads it without the lock.
    carved_count: AtomicU16,
    /// The cells that the program or a thread's cache holds.
    outstanding_count: Cell<u16>,
}

impl ManualPart {
    fn reset(&self, given_count: u16) {
        self.free_cells.clear();
        self.carved_count.store(given_count, Relaxed);
        self.outstanding_count.set(given_count);
    }

    #[inline]
    fn carved_count(&self) -> usize {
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

fn is_exhausted(block: &Block) -> bool {
    usize::from(block.manual.outstanding_count.get()) == block.cell_count()
}

fn cell_at(block: &Block, index: usize) -> NonNull<u8> {
    NonNull::new(block.addresses(index..index + 1).start as *mut u8).expect("no block is at address zero")
}

pub(super) struct Central {
    pages: PageHeap,
    open_blocks: [BlockList; SizeClass::COUNT],
}

impl Central {
    pub const fn new(owner: Owner) -> Self {
        Self { pages: PageHeap::new(owner), open_blocks: [BlockList::EMPTY; SizeClass::COUNT] }
    }

    pub fn block_bytes(&self) -> usize {
        self.pages.used_bytes()
    }

    pub fn allocate_large(&mut self, bytes: usize, alignment: usize) -> Option<NewBlock> {
        let new = self.pages.acquire(Shape::Large { bytes, alignment }, |block, _| block.manual.reset(1))?;
        if !new.is_zeroed {
            // SAFETY: The cell is new.
            unsafe { free_list::break_seal(cell_at(new.block, 0)) };
        }
        Some(new)
    }

    /// Moves up to `most_cells` cells of one block to `list` and counts them: none if memory has run out.
    pub fn fill(&mut self, class: SizeClass, list: &FreeList, most_cells: usize) -> usize {
        let Some(block) = self.open_block(class) else { return 0 };
        let part = &block.manual;
        let outstanding_count = usize::from(part.outstanding_count.get());
        let count = most_cells.min(block.cell_count() - outstanding_count);
        let reused_count = count.min(part.carved_count() - outstanding_count);
        let carved = part.carved_count()..part.carved_count() + count - reused_count;
        part.carved_count.store(carved.end as u16, Relaxed);
        part.outstanding_count.set((outstanding_count + count) as u16);

        // New cells are pushed from the top, so that the program gets them in address order.
        let new_cells = carved.rev().map(|index| cell_at(block, index));
        for cell in new_cells.chain((0..reused_count).map_while(|_| part.free_cells.pop())) {
            // SAFETY: The cell was free, and is now in no other list.
            unsafe { list.push(cell) };
        }
        if is_exhausted(block) {
            self.open_blocks[class.index()].remove(block);
        }
        count
    }

    fn open_block(&mut self, class: SizeClass) -> Option<&'static Block> {
        let open_blocks = &mut self.open_blocks[class.index()];
        if open_blocks.first().is_none() {
            open_blocks
                .push(self.pages.acquire(Shape::Small(class), |block, _| block.manual.reset(0))?.block);
        }
        open_blocks.first()
    }

    /// Moves up to `most_cells` cells from `list` back to their blocks.
    ///
    /// # Safety
    ///
    /// The list holds small cells of this heap.
    pub unsafe fn drain(&mut self, list: &FreeList, most_cells: usize) {
        for cell in (0..most_cells).map_while(|_| list.pop()) {
            let block = page_table::descriptor(cell.as_ptr() as usize / PAGE_BYTES * PAGE_BYTES);
            let open_blocks = &mut self.open_blocks[block.class().expect("listed cells are small").index()];
            if is_exhausted(block) {
                open_blocks.push(block);
            }
            let part = &block.manual;
            // SAFETY: The cell has just left the other list.
            unsafe { part.free_cells.push(cell) };
            part.outstanding_count.update(|count| count - 1);
            if part.outstanding_count.get() == 0 {
                open_blocks.remove(block);
                // SAFETY: All of its cells are back, and it is no longer listed.
                unsafe { self.release(block) };
            }
        }
    }

    /// # Safety
    ///
    /// As for [`PageHeap::release`].
    pub unsafe fn release(&mut self, block: &Block) {
        // SAFETY: The caller's promise is the same.
        unsafe { self.pages.release(block) };
        let kept_bytes = MINIMUM_KEPT_BYTES.max(self.pages.used_bytes() / 4);
        if self.pages.dirty_bytes() > kept_bytes {
            // Going well below the limit spreads the system calls over many releases.
            self.pages.trim(kept_bytes / 2);
        }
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
