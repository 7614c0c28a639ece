//! Enlarging a block without copying it, for `realloc`.

use super::{PAGES_PER_CHUNK, PageHeap, bytes_in, page_set};
use crate::block::{Block, Shape};
use crate::page_table::{self, PAGE_BYTES};

impl PageHeap {
    /// Makes a large block hold `bytes`, which is more than its pages do. A block in a chunk takes the free
    /// pages that follow it. One with a mapping to itself moves to a mapping of `room_bytes`, and gets a new
    /// descriptor, which `prepare` fills in. On failure the block is untouched.
    ///
    /// # Safety
    ///
    /// The block is this heap's and in no list. After success its cell is reached only through the result.
    pub unsafe fn grow(
        &mut self,
        block: &'static Block,
        (bytes, room_bytes): (usize, usize),
        alignment: usize,
        prepare: impl FnOnce(&Block),
    ) -> Option<&'static Block> {
        let (pages, index) = (block.pages(), block.mapping_index.get() as usize);
        let is_lone = self.lone_mappings.get(index).is_some_and(|mapping| mapping.start == pages.start);
        let page_count = if is_lone { room_bytes } else { bytes }.div_ceil(PAGE_BYTES);
        let stored_page_count = u32::try_from(page_count).ok()?;

        let start = if is_lone {
            let destination = self.map(page_count * PAGE_BYTES, alignment.max(PAGE_BYTES))?;
            let mapping = &mut self.lone_mappings[index];
            page_table::withdraw(block);
            // SAFETY: The caller lets the cell move, and both mappings have the same room below their start.
            if unsafe { mapping.move_into(destination) }.is_none() {
                page_table::publish(block, self.owner);
                return None;
            }
            mapping.start
        } else {
            let chunk = &mut self.chunks[index];
            let end = Some(chunk.page(pages.start) + page_count).filter(|&end| end <= PAGES_PER_CHUNK)?;
            let taken =
                Some(page_set(chunk.page(pages.end)..end)).filter(|taken| taken & !chunk.free == 0)?;
            self.dirty_bytes -= bytes_in(chunk.dirty & taken);
            chunk.free &= !taken;
            chunk.dirty &= !taken;
            pages.start
        };

        let block = page_table::descriptor(start);
        block.initialize(start, stored_page_count, Shape::Large { bytes, alignment });
        block.mapping_index.set(index as u32);
        prepare(block);
        page_table::publish(block, self.owner);
        self.used_bytes += block.pages().len() - pages.len();
        Some(block)
    }
}
