//! A mapping from which blocks are cut, and the sets of its pages.
//!
//! A small block has a side table, with a byte for each cell. The tables lie after the chunk's last page, in a
//! row for each size of table. Marking reads them at random, and tables that were all a system page apart would
//! take a TLB entry each and compete for the same few sets of the cache.

use std::ops::Range;
use std::{iter, mem};

use crate::barrier::BARRIER_ALIGNMENT;
use crate::mapping::Mapping;
use crate::page_table::PAGE_BYTES;
use crate::size_class::GRANULE_BYTES;

/// One word holds a set of a chunk's pages.
pub(super) const PAGES_PER_CHUNK: usize = u64::BITS as usize;
pub(crate) const CHUNK_BYTES: usize = PAGES_PER_CHUNK * PAGE_BYTES;
const _: () = assert!(CHUNK_BYTES <= BARRIER_ALIGNMENT, "the barrier finds a chunk by masking");

/// A cache line, so that threads which fill different blocks do not contend.
const LEAST_SIDE_TABLE_BYTES: usize = 64;
const MOST_SIDE_TABLE_BYTES: usize = PAGE_BYTES / GRANULE_BYTES;

/// The size of the side table of a small block.
#[inline]
pub(crate) fn side_table_bytes(cell_count: usize) -> usize {
    cell_count.next_power_of_two().max(LEAST_SIDE_TABLE_BYTES)
}

pub(super) struct Chunk {
    pub mapping: Mapping,
    pub free: u64,
    /// A subset of the free pages.
    pub dirty: u64,
    /// The pages at which a block starts.
    pub heads: u64,
    prefers_huge_pages: bool,
    /// Whether it has given back some of its pages. The kernel would fill those in again to make huge ones.
    has_holes: bool,
}

impl Chunk {
    /// The pages, and rows of side tables that halve in size.
    pub const MAPPED_BYTES: usize = CHUNK_BYTES + 2 * PAGES_PER_CHUNK * MOST_SIDE_TABLE_BYTES;

    /// A chunk with no block.
    pub fn new(mapping: Mapping, dirty: u64, prefers_huge_pages: bool) -> Self {
        let chunk = Self { mapping, free: u64::MAX, dirty, heads: 0, prefers_huge_pages, has_holes: false };
        chunk.advise();
        chunk
    }

    fn set_has_holes(&mut self, has_holes: bool) {
        if mem::replace(&mut self.has_holes, has_holes) != has_holes {
            self.advise();
        }
    }

    fn advise(&self) {
        let pages = self.address(0)..self.address(PAGES_PER_CHUNK);
        if self.has_holes {
            self.mapping.refuse_huge_pages(pages);
        } else if self.prefers_huge_pages {
            self.mapping.prefer_huge_pages(pages);
        }
    }

    pub fn address(&self, page: usize) -> usize {
        self.mapping.start + page * PAGE_BYTES
    }

    pub fn page(&self, address: usize) -> usize {
        (address - self.mapping.start) / PAGE_BYTES
    }

    /// The place of a page in the row of side tables of this size.
    pub fn side_table(&self, page: usize, table_bytes: usize) -> usize {
        self.mapping.start + Self::MAPPED_BYTES - 2 * PAGES_PER_CHUNK * table_bytes + page * table_bytes
    }

    /// The first of the lowest `count` consecutive free pages.
    pub fn find_free(&self, count: usize) -> Option<usize> {
        let (mut starts, mut length) = (self.free, 1);
        while length < count && starts != 0 {
            let step = length.min(count - length);
            starts &= starts >> step;
            length += step;
        }
        (starts != 0).then(|| starts.trailing_zeros() as usize)
    }

    /// Takes free pages, and returns the size of those that were dirty.
    pub fn take(&mut self, pages: u64) -> usize {
        let dirty_bytes = bytes_in(self.dirty & pages);
        self.free &= !pages;
        self.dirty &= !pages;
        self.set_has_holes(self.has_holes && self.free != self.dirty);
        dirty_bytes
    }

    /// Cleans the lowest run of dirty pages, and returns its size in bytes.
    pub fn clean_one_run(&mut self) -> Option<usize> {
        let first = members(self.dirty).next()?;
        let end = first + (self.dirty >> first).trailing_ones() as usize;
        // The smaller tables share system pages with their neighbours, and so stay until the chunk is empty.
        let table = |page| self.side_table(page, MOST_SIDE_TABLE_BYTES);
        let tables = match self.heads {
            0 => table(0)..self.mapping.start + Self::MAPPED_BYTES,
            _ => table(first)..table(end),
        };
        let still_dirty = self.dirty & !page_set(first..end);
        self.set_has_holes(self.heads != 0 || still_dirty != 0);
        // SAFETY: The pages are free, so neither they nor their side tables are in use.
        unsafe {
            self.mapping.discard(self.address(first)..self.address(end))?;
            self.mapping.discard(tables);
        }
        self.dirty = still_dirty;
        Some((end - first) * PAGE_BYTES)
    }
}

pub(super) fn page_set(pages: Range<usize>) -> u64 {
    u64::MAX >> (PAGES_PER_CHUNK - pages.len()) << pages.start
}

/// The positions of the bits that are set, from the lowest.
#[inline]
pub(crate) fn members(mut set: u64) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let page = set.trailing_zeros() as usize;
        set &= set.checked_sub(1)?;
        Some(page)
    })
}

pub(super) fn bytes_in(set: u64) -> usize {
    set.count_ones() as usize * PAGE_BYTES
}
