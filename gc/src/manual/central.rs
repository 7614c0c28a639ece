//! The part of a manual heap that threads share, under its lock.
//!
//! A small block is listed as open exactly when it has a cell to give, and goes back to the page heap when
//! its last cell returns. Cells are carved off in address order as needed, so the rest stays untouched.

use std::cell::Cell;
use std::ops::{Range, RangeInclusive};
use std::ptr::NonNull;
use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::Relaxed;

use super::collecting::Marks;
use super::free_list::{self, FreeList};
use crate::block::{Block, BlockList, Shape};
use crate::c_memory::for_each_readable;
use crate::page_heap::{CHUNK_BYTES, NewBlock, PageHeap};
use crate::page_table::{self, Owner, PAGE_BYTES};
use crate::size_class::SizeClass;

/// Free pages stay resident up to this much, or half of the heap if that is more. Keeping more saves
/// page faults in a program that frees and allocates in waves, and makes an idle one larger.
const MINIMUM_KEPT_BYTES: usize = 32 << 20;

/// A block too large for a chunk has a mapping to itself, and mapping it anew means faulting it in anew. So
/// up to this much of the freed ones is kept. glibc reuses blocks of up to 32 MB.
const MOST_SPARE_BYTES: usize = 64 << 20;
const SPARE_BLOCK_BYTES: RangeInclusive<usize> = CHUNK_BYTES + 1..=MOST_SPARE_BYTES / 2;

/// What a manual heap keeps in a block's descriptor.
pub(crate) struct ManualPart {
    free_cells: FreeList,
    /// Only the cells below this index have ever been given out. `free` reads it without the lock.
    carved_count: AtomicU16,
    /// The cells that the program or a thread's cache holds.
    outstanding_count: Cell<u16>,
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

fn is_exhausted(block: &Block) -> bool {
    usize::from(block.manual.outstanding_count.get()) == block.cell_count()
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
    open_blocks: [BlockList; SizeClass::COUNT],
    /// Large blocks whose cell is sealed, the most recently freed first.
    spare_blocks: BlockList,
    spare_bytes: usize,
    /// The cells that the program or a thread's cache holds.
    held_bytes: usize,
}

impl Central {
    pub const fn new(owner: Owner) -> Self {
        Self {
            pages: PageHeap::new(owner),
            open_blocks: [BlockList::EMPTY; SizeClass::COUNT],
            spare_blocks: BlockList::EMPTY,
            spare_bytes: 0,
            held_bytes: 0,
        }
    }

    pub fn block_bytes(&self) -> usize {
        self.pages.used_bytes() - self.spare_bytes
    }

    pub fn held_bytes(&self) -> usize {
        self.held_bytes
    }

    /// A cell of `bytes` that can grow in place to `room_bytes`, and whether it is zeroed.
    pub fn allocate_large(
        &mut self,
        bytes: usize,
        room_bytes: usize,
        alignment: usize,
    ) -> Option<(NonNull<u8>, bool)> {
        let NewBlock { block, is_zeroed } = match self.find_spare(room_bytes, alignment) {
            Some(block) => {
                self.take_spare(block);
                NewBlock { block, is_zeroed: false }
            }
            None => self.acquire(Shape::Large { bytes: room_bytes, alignment }, 1)?,
        };
        block.resize_single_cell(bytes);
        self.held_bytes += block.pages().len();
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
        // Copying into a spare block is quicker than faulting in the new pages.
        if self.find_spare(room_bytes, alignment).is_some() {
            return None;
        }
        // SAFETY: The block is not listed while its cell is in use, and the caller lets it move.
        let block = unsafe {
            self.pages.grow(block, (bytes, room_bytes), alignment, |block| block.manual.reset(1, None))
        }?;
        self.held_bytes += block.pages().len() - old_bytes;
        Some(cell_at(block, 0))
    }

    fn find_spare(&self, bytes: usize, alignment: usize) -> Option<&'static Block> {
        let sizes = bytes..=bytes.saturating_mul(2);
        self.spare_blocks
            .iter()
            .find(|block| sizes.contains(&block.pages().len()) && block.start().is_multiple_of(alignment))
    }

    /// A new block. If the system refuses, all that is unused goes back to it for a second try.
    fn acquire(&mut self, shape: Shape, given_count: u16) -> Option<NewBlock> {
        let prepare = |block: &Block, side_table| block.manual.reset(given_count, side_table);
        self.pages.acquire(shape, prepare).or_else(|| {
            self.release_spares(0);
            self.pages.unmap_empty_chunks();
            self.pages.acquire(shape, prepare)
        })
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
        self.held_bytes += count * class.cell_bytes();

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
        if self.open_blocks[class.index()].first().is_none() {
            let block = self.acquire(Shape::Small(class), 0)?.block;
            self.open_blocks[class.index()].push(block);
        }
        self.open_blocks[class.index()].first()
    }

    /// Moves up to `most_cells` cells from `list` back to their blocks.
    ///
    /// # Safety
    ///
    /// The list holds cells of this heap.
    pub unsafe fn drain(&mut self, list: &FreeList, most_cells: usize) {
        for cell in (0..most_cells).map_while(|_| list.pop()) {
            let block = block_at(cell);
            let Some(class) = block.class() else {
                // SAFETY: The cell has just left the list.
                unsafe { self.free_large(cell) };
                continue;
            };
            self.held_bytes -= class.cell_bytes();
            let open_blocks = &mut self.open_blocks[class.index()];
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
    /// The caller gives up `cell`, which is a large one of this heap.
    pub unsafe fn free_large(&mut self, cell: NonNull<u8>) {
        let block = block_at(cell);
        let bytes = block.pages().len();
        self.held_bytes -= bytes;
        if SPARE_BLOCK_BYTES.contains(&bytes) {
            self.release_spares(MOST_SPARE_BYTES - bytes);
            // SAFETY: The caller gives up the cell.
            unsafe { block.manual.free_cells.push(cell) };
            self.spare_blocks.push(block);
            self.spare_bytes += bytes;
        } else {
            // SAFETY: The block's only cell is given up.
            unsafe { self.release(block) };
        }
    }

    fn take_spare(&mut self, block: &Block) {
        block.manual.free_cells.clear();
        self.spare_blocks.remove(block);
        self.spare_bytes -= block.pages().len();
    }

    fn release_spares(&mut self, kept_bytes: usize) {
        while self.spare_bytes > kept_bytes
            && let Some(oldest) = self.spare_blocks.iter().last()
        {
            self.take_spare(oldest);
            // SAFETY: The block was free, and is no longer listed.
            unsafe { self.release(oldest) };
        }
    }

    /// # Safety
    ///
    /// As for [`PageHeap::release`].
    unsafe fn release(&mut self, block: &Block) {
        // SAFETY: The caller's promise is the same.
        unsafe { self.pages.release(block) };
        let kept_bytes = MINIMUM_KEPT_BYTES.max(self.pages.used_bytes() / 2);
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
