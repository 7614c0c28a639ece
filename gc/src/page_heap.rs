//! Takes memory from the system and deals it out as blocks, for one heap.
//!
//! Blocks come from chunks, first fit, which keeps the early chunks busy and lets the late ones drain. One
//! too large for a chunk has a mapping to itself. A free page is either dirty (resident, with stale content)
//! or clean (zeros that cost no memory). Nothing here calls `malloc`.

mod chunk;
mod growth;
mod lone;

pub(crate) use self::chunk::{CHUNK_BYTES, members, side_table_bytes};
use self::chunk::{Chunk, PAGES_PER_CHUNK, bytes_in, page_set};
use self::lone::LoneMappings;
use crate::barrier::{self, BARRIER_ALIGNMENT};
use crate::block::{Block, Shape};
use crate::mapped_vec::MappedVec;
use crate::mapping::Mapping;
use crate::page_table::{self, Owner, PAGE_BYTES};
use crate::platform::HUGE_PAGE_BYTES;
use crate::spares::Spares;

/// Later chunks ask for huge pages, which save faults and TLB misses but would make a small program clear
/// and hold megabytes that it never uses.
const CHUNKS_BEFORE_HUGE_PAGES: usize = 2;

/// A chunk with more dirty pages than this is not worth the memory that keeping it as a spare would take.
const MOST_SPARE_PAGES: u32 = 16;

/// The only chunks of heaps with cards that have been dropped, each with its set of dirty pages.
static SPARE_CHUNKS: Spares = Spares::new();

pub(crate) struct NewBlock {
    pub block: &'static Block,
    pub is_zeroed: bool,
}

pub(crate) struct PageHeap {
    owner: Owner,
    has_cards: bool,
    chunks: MappedVec<Chunk>,
    /// No chunk before this one has a free page.
    first_open_chunk: usize,
    lone: LoneMappings,
    used_bytes: usize,
    dirty_bytes: usize,
}

impl PageHeap {
    pub const fn new(owner: Owner) -> Self {
        Self {
            owner,
            has_cards: false,
            chunks: MappedVec::new(),
            first_open_chunk: 0,
            lone: LoneMappings::new(),
            used_bytes: 0,
            dirty_bytes: 0,
        }
    }

    /// A heap whose blocks the write barrier can be used on.
    pub fn with_cards(owner: Owner) -> Self {
        let mut heap = Self::new(owner);
        heap.has_cards = true;
        heap
    }

    fn map(&self, bytes: usize, alignment: usize) -> Option<Mapping> {
        let mapping = match self.has_cards {
            true => Mapping::aligned(bytes, alignment.max(BARRIER_ALIGNMENT), barrier::table_bytes(bytes))?,
            false => Mapping::aligned(bytes, alignment, 0)?,
        };
        page_table::reserve(mapping.start..mapping.start + bytes)?;
        Some(mapping)
    }

    /// A mapping for one block. A growing block gets huge pages, since it is usually filled from the start.
    fn map_lone(&self, bytes: usize, alignment: usize, is_growing: bool) -> Option<Mapping> {
        let mapping =
            self.map(bytes, alignment.max(if is_growing { HUGE_PAGE_BYTES } else { PAGE_BYTES }))?;
        if is_growing {
            mapping.prefer_huge_pages_throughout();
        }
        Some(mapping)
    }

    /// The bytes of all blocks.
    pub fn used_bytes(&self) -> usize {
        self.used_bytes
    }

    /// The bytes of free pages that are still resident.
    pub fn dirty_bytes(&self) -> usize {
        self.dirty_bytes
    }

    /// Makes a block. `prepare` fills in the heap's own part of the descriptor before lookups can see it,
    /// and gets the address of the side table, which has stale content, if the block is small.
    pub fn acquire(&mut self, shape: Shape, prepare: impl FnOnce(&Block, Option<usize>)) -> Option<NewBlock> {
        let (page_count, alignment, is_growing) = match shape {
            Shape::Small(_) => (1, PAGE_BYTES, false),
            Shape::Large { bytes, alignment, is_growing } => {
                (bytes.max(1).div_ceil(PAGE_BYTES), alignment.max(PAGE_BYTES), is_growing)
            }
        };
        let (stored_page_count, bytes) = (u32::try_from(page_count).ok()?, page_count * PAGE_BYTES);

        let (start, mapping_index, side_table, is_zeroed);
        let spare = self.lone.take_spare(bytes, alignment, is_growing);
        if spare.is_none() && page_count <= PAGES_PER_CHUNK && alignment == PAGE_BYTES {
            let page;
            (mapping_index, page) = self.find_or_map(page_count)?;
            let chunk = &mut self.chunks[mapping_index];
            let dirty_bytes = chunk.take(page_set(page..page + page_count));
            chunk.heads |= 1 << page;
            self.dirty_bytes -= dirty_bytes;
            (start, is_zeroed) = (chunk.address(page), dirty_bytes == 0);
            side_table =
                shape.class().map(|class| chunk.side_table(page, side_table_bytes(class.cell_count())));
        } else {
            (side_table, is_zeroed) = (None, spare.is_none());
            let mapping = spare.or_else(|| self.map_lone(bytes, alignment, is_growing))?;
            (start, mapping_index) = (mapping.start, self.lone.add(mapping, bytes)?);
        }

        let block = page_table::descriptor(start);
        block.initialize(start, stored_page_count, shape);
        block.mapping_index.set(mapping_index as u32);
        prepare(block, side_table);
        page_table::publish(block, self.owner);
        self.used_bytes += block.pages().len();
        Some(NewBlock { block, is_zeroed })
    }

    /// The chunk and page at which `page_count` pages are free.
    fn find_or_map(&mut self, page_count: usize) -> Option<(usize, usize)> {
        while self.chunks.get(self.first_open_chunk).is_some_and(|chunk| chunk.free == 0) {
            self.first_open_chunk += 1;
        }
        for (index, chunk) in self.chunks.iter().enumerate().skip(self.first_open_chunk) {
            if let Some(page) = chunk.find_free(page_count) {
                return Some((index, page));
            }
        }

        if let Some((mapping, dirty)) =
            (self.has_cards && self.chunks.is_empty()).then(|| SPARE_CHUNKS.take()).flatten()
        {
            self.chunks.push(Chunk::new(mapping, dirty, false))?;
            self.dirty_bytes += bytes_in(dirty);
            return Some((0, 0));
        }
        let mapping = self.map(Chunk::MAPPED_BYTES, HUGE_PAGE_BYTES)?;
        // A program often touches little of a large block that it has from `malloc`.
        let may_be_sparse = page_count > 1 && [Owner::SCANNED, Owner::UNSCANNED].contains(&self.owner);
        let prefers_huge_pages = self.chunks.len() >= CHUNKS_BEFORE_HUGE_PAGES && !may_be_sparse;
        self.chunks.push(Chunk::new(mapping, 0, prefers_huge_pages))?;
        Some((self.chunks.len() - 1, 0))
    }

    /// Takes back a block.
    ///
    /// # Safety
    ///
    /// The block is this heap's and in no list, and none of its cells is used again.
    pub unsafe fn release(&mut self, block: &Block) {
        let (pages, index) = (block.pages(), block.mapping_index.get() as usize);
        page_table::withdraw(block);
        self.used_bytes -= pages.len();

        if self.lone.index_of(block).is_some() {
            let mapping = self.lone.remove(index);
            // A collector's limit and pacing decide what it keeps.
            if !self.has_cards {
                self.lone.keep(mapping);
            }
        } else {
            let chunk = &mut self.chunks[index];
            let freed = chunk.page(pages.start)..chunk.page(pages.end);
            chunk.heads &= !(1 << freed.start);
            chunk.free |= page_set(freed.clone());
            chunk.dirty |= page_set(freed);
            self.dirty_bytes += pages.len();
            self.first_open_chunk = self.first_open_chunk.min(index);
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = &'static Block> {
        let in_chunks = self.chunks.iter().flat_map(|chunk| members(chunk.heads).map(|at| chunk.address(at)));
        let lone = (0..self.lone.count()).map(|index| self.lone.mapping(index).start);
        in_chunks.chain(lone).map(page_table::descriptor)
    }

    /// Releases the blocks that `keep` rejects. Late chunks are visited first.
    ///
    /// # Safety
    ///
    /// As for [`Self::release`], for each rejected block.
    pub unsafe fn retain(&mut self, mut keep: impl FnMut(&'static Block) -> bool) {
        let mut visit = |heap: &mut Self, start| {
            let block = page_table::descriptor(start);
            if !keep(block) {
                // SAFETY: The caller vouches for what it rejects.
                unsafe { heap.release(block) };
            }
        };
        for index in (0..self.lone.count()).rev() {
            visit(self, self.lone.mapping(index).start);
        }
        for index in (0..self.chunks.len()).rev() {
            for page in members(self.chunks[index].heads) {
                visit(self, self.chunks[index].address(page));
            }
        }
    }

    /// Gives dirty pages back to the system, from the last chunk down, until at most `kept_bytes` remain.
    pub fn trim(&mut self, kept_bytes: usize) {
        for chunk in self.chunks.iter_mut().rev() {
            if self.dirty_bytes <= kept_bytes {
                break;
            }
            while self.dirty_bytes > kept_bytes
                && let Some(bytes) = chunk.clean_one_run()
            {
                self.dirty_bytes -= bytes;
            }
        }
    }

    /// Like [`Self::trim`], and gives back all spare mappings too. Tells whether any memory went back.
    pub fn shrink(&mut self, kept_bytes: usize) -> bool {
        let unused_bytes = |heap: &Self| heap.dirty_bytes + heap.lone.unused_bytes();
        let old_bytes = unused_bytes(self);
        self.lone.trim(0);
        self.trim(kept_bytes);
        unused_bytes(self) < old_bytes
    }

    /// Gives back the address space of the chunks and spare mappings that have no block.
    pub fn unmap_unused(&mut self) {
        self.lone.trim(0);
        self.chunks.retain(|chunk| chunk.heads != 0);
        self.dirty_bytes = self.chunks.iter().map(|chunk| bytes_in(chunk.dirty)).sum();
        self.first_open_chunk = 0;
        for (index, chunk) in self.chunks.iter().enumerate() {
            for page in members(chunk.heads) {
                page_table::descriptor(chunk.address(page)).mapping_index.set(index as u32);
            }
        }
    }
}

impl Drop for PageHeap {
    fn drop(&mut self) {
        self.blocks().for_each(page_table::withdraw);
        if self.has_cards
            && self.chunks.len() == 1
            && let Some(Chunk { mapping, free, dirty, .. }) = self.chunks.pop()
            // The first page is where a spare keeps its note.
            && let dirty = dirty | !free | 1
            && dirty.count_ones() <= MOST_SPARE_PAGES
        {
            SPARE_CHUNKS.keep(mapping, dirty);
        }
    }
}
