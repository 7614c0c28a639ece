//! The mappings that hold a single block each, and the spare ones that `malloc` keeps for the next such block.
//!
//! Mapping memory anew means faulting it in anew. A spare may go to a much smaller block that is growing, which
//! then has no need to move again. The tail beyond that block still counts as kept, and is cut off when it is
//! wanted, so a block that stops growing holds on to no more than its own pages.

use std::ops::RangeInclusive;

use super::CHUNK_BYTES;
use crate::block::Block;
use crate::mapped_vec::MappedVec;
use crate::mapping::Mapping;
use crate::page_table::{self, PAGE_BYTES};

/// Spares and tails are kept up to this much. More saves page faults, and makes an idle process larger. glibc
/// reuses blocks of up to 32 MB.
const MOST_KEPT_BYTES: usize = 64 << 20;
const SPARE_BYTES: RangeInclusive<usize> = CHUNK_BYTES + 1..=MOST_KEPT_BYTES / 2;

/// A growing block moves to a spare once it wants this much room. Moving sooner copies less, and ties spares up
/// in more blocks that never get large.
const LEAST_BORROWER_BYTES: usize = 384 << 10;

struct Lone {
    mapping: Mapping,
    block_bytes: usize,
}

impl Lone {
    fn tail_bytes(&self) -> usize {
        self.mapping.bytes() - self.block_bytes
    }
}

pub(super) struct LoneMappings {
    /// A block's `mapping_index` is its place here.
    used: MappedVec<Lone>,
    /// The most recently freed comes last.
    spares: MappedVec<Mapping>,
    tail_bytes: usize,
}

impl LoneMappings {
    pub const fn new() -> Self {
        Self { used: MappedVec::new(), spares: MappedVec::new(), tail_bytes: 0 }
    }

    pub fn count(&self) -> usize {
        self.used.len()
    }

    pub fn mapping(&self, index: usize) -> &Mapping {
        &self.used[index].mapping
    }

    /// The place of a block's mapping, if it has one to itself.
    pub fn index_of(&self, block: &Block) -> Option<usize> {
        let index = block.mapping_index.get() as usize;
        (self.used.get(index)?.mapping.start == block.start()).then_some(index)
    }

    /// Lists the mapping of a new block, and returns its place.
    pub fn add(&mut self, mapping: Mapping, block_bytes: usize) -> Option<usize> {
        let index = self.used.len();
        self.used.push(Lone { mapping, block_bytes })?;
        self.tail_bytes += self.used[index].tail_bytes();
        Some(index)
    }

    /// Lets `change` enlarge a mapping or its block. It returns the block's new size, or else changes nothing.
    pub fn enlarge(
        &mut self,
        index: usize,
        change: impl FnOnce(&mut Mapping) -> Option<usize>,
    ) -> Option<usize> {
        let lone = &mut self.used[index];
        let other_bytes = self.tail_bytes - lone.tail_bytes();
        lone.block_bytes = change(&mut lone.mapping)?;
        self.tail_bytes = other_bytes + lone.tail_bytes();
        Some(lone.block_bytes)
    }

    /// Takes out the mapping of a block that has been withdrawn.
    pub fn remove(&mut self, index: usize) -> Mapping {
        let last = self.used.len() - 1;
        self.used.swap(index, last);
        page_table::descriptor(self.used[index].mapping.start).mapping_index.set(index as u32);
        let lone = self.used.pop().expect("the mapping is listed");
        self.tail_bytes -= lone.tail_bytes();
        lone.mapping
    }

    /// Keeps a mapping without cards as a spare, or else unmaps it.
    pub fn keep(&mut self, mapping: Mapping) {
        if SPARE_BYTES.contains(&mapping.bytes()) && self.spares.push(mapping).is_some() {
            self.trim(MOST_KEPT_BYTES);
        }
    }

    /// The size of the spares and the tails.
    pub fn unused_bytes(&self) -> usize {
        self.spares.iter().map(Mapping::bytes).sum::<usize>() + self.tail_bytes
    }

    /// Unmaps the oldest spares until, with the tails, at most `kept_bytes` remain.
    pub fn trim(&mut self, kept_bytes: usize) {
        if self.unused_bytes() > kept_bytes {
            self.cut_tails();
            while self.unused_bytes() > kept_bytes {
                self.spares.remove(0);
            }
        }
    }

    /// Turns the tails into the oldest spares, or unmaps them.
    fn cut_tails(&mut self) {
        for lone in self.used.iter_mut() {
            if self.tail_bytes == 0 {
                break;
            }
            self.tail_bytes -= lone.tail_bytes();
            // SAFETY: Only the block's pages are in use.
            if let Some(tail) = unsafe { lone.mapping.split_off(lone.block_bytes, PAGE_BYTES) }
                && SPARE_BYTES.contains(&tail.bytes())
                && self.spares.push(tail).is_some()
            {
                self.spares.rotate_right(1);
            }
        }
    }

    /// The place of the spare for a block: the largest if the block is growing, and otherwise the snuggest.
    pub fn find_spare(&self, bytes: usize, alignment: usize, is_growing: bool) -> Option<usize> {
        if bytes < if is_growing { LEAST_BORROWER_BYTES } else { *SPARE_BYTES.start() } {
            return None;
        }
        let fits = |spare: &Mapping| spare.bytes() >= bytes && spare.start.is_multiple_of(alignment);
        let places = (0..self.spares.len()).filter(|&index| fits(&self.spares[index]));
        let size = |&index: &usize| self.spares[index].bytes();
        // Among equals the most recent wins, since it may still be in the cache.
        if is_growing { places.max_by_key(size) } else { places.rev().min_by_key(size) }
    }

    /// Takes the spare for a block. One that would otherwise need a new mapping may get another's tail.
    pub fn take_spare(&mut self, bytes: usize, alignment: usize, is_growing: bool) -> Option<Mapping> {
        let index = self.find_spare(bytes, alignment, is_growing).or_else(|| {
            (SPARE_BYTES.contains(&bytes) && self.tail_bytes > bytes).then(|| self.cut_tails())?;
            self.find_spare(bytes, alignment, is_growing)
        })?;
        self.spares.remove(index)
    }
}
