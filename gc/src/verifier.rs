//! Checks of all that the collector assumes about its heaps, and about the client's barriers.
//!
//! The verifier reads references by its own plain loops, and shares no tracing with the marker. It does not
//! call `malloc`, so it can run in the middle of a full collection.

use std::ops::Range;
use std::{error, fmt};

use crate::barrier::{self, Cards};
use crate::block::Block;
use crate::cell::{Cells, Object};
use crate::collector::Collector;
use crate::heap::{Scanning, WORD_BYTES, read_words};
use crate::page_table;
use crate::space::{self, Space};

/// The system maps nothing this low for a heap, whereas small numbers in tagged words abound.
const LOWEST_HEAP_ADDRESS: usize = 1 << 32;

/// Something that is wrong with a heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Violation {
    /// A reference to a young object was stored in an old one without a [barrier](crate::write_barrier).
    MissedBarrier {
        /// The start of the old object.
        object: usize,
        /// Where the reference is.
        slot: usize,
        /// The address that it refers to.
        target: usize,
    },
    /// Marking ended without an object that a marked one refers to.
    LostObject {
        /// The start of the marked object.
        object: usize,
        /// The address that it refers to.
        target: usize,
    },
    /// The collector's records of a block disagree with each other.
    CorruptBlock {
        /// The start of the block.
        start: usize,
    },
    /// The collector's totals or lists disagree with its blocks.
    CorruptTotals,
}

impl fmt::Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::MissedBarrier { object, slot, target } => {
                let word = (slot - object) / WORD_BYTES;
                write!(out, "missed barrier: word {word} of the old object {object:#x} refers to {target:#x}")
            }
            Self::LostObject { object, target } => {
                write!(out, "the marked object {object:#x} refers to the unmarked {target:#x}")
            }
            Self::CorruptBlock { start } => write!(out, "the records of the block {start:#x} are corrupt"),
            Self::CorruptTotals => write!(out, "the totals or lists of blocks are corrupt"),
        }
    }
}

impl error::Error for Violation {}

type Verdict = Result<(), Violation>;

fn require(condition: bool, violation: Violation) -> Verdict {
    if condition { Ok(()) } else { Err(violation) }
}

pub(crate) struct Verifier<'collection> {
    collector: &'collection Collector,
    space: &'collection Space,
}

impl<'collection> Verifier<'collection> {
    /// # Safety
    ///
    /// No other thread uses the collector or writes to its objects while the result is used.
    pub unsafe fn new(collector: &'collection Collector, space: &'collection Space) -> Self {
        Self { collector, space }
    }

    /// Checks all that must hold between collections.
    pub fn check_at_rest(&self) -> Verdict {
        self.check_records()?;
        if !self.collector.config.generational {
            return Ok(());
        }
        self.tagged_blocks().try_for_each(|block| {
            // SAFETY: No other thread runs a barrier.
            let cards = unsafe { Cards::new(block) };
            self.marked_cells(block).try_for_each(|cell| {
                let is_missed = |&(slot, target): &_| self.is_unmarked(target) && !cards.is_dirty(slot);
                let violation =
                    |(slot, target)| Violation::MissedBarrier { object: cell.start, slot, target };
                self.tagged_references(cell.clone()).find(is_missed).map(violation).map_or(Ok(()), Err)
            })
        })
    }

    /// Checks that marking has left nothing out.
    pub fn check_marks(&self) -> Verdict {
        for block in self.space.pages.blocks() {
            let tracing = &self.space.tracings[usize::from(block.collected.heap())];
            for cell in self.marked_cells(block) {
                let (object, mut verdict) = (cell.start, Ok(()));
                let mut check = |target| {
                    verdict = verdict
                        .and(require(!self.is_unmarked(target), Violation::LostObject { object, target }));
                };
                let tagged_targets = self.tagged_references(cell.clone()).map(|(_, target)| target);
                match tracing.scanning() {
                    Scanning::Nothing => break,
                    Scanning::Tagged => tagged_targets.for_each(check),
                    Scanning::Conservative => {
                        // SAFETY: The cell is allocated.
                        unsafe { read_words(cell.start, cell.len()) }.chain(tagged_targets).for_each(check)
                    }
                    // SAFETY: The cell is allocated, in that heap.
                    Scanning::Custom => unsafe { tracing.trace(cell, &mut check) },
                }
                verdict?;
            }
        }
        Ok(())
    }

    /// Dirties the cards of the words that refer to no object, but might once more has been allocated. They
    /// would otherwise be taken for missed barriers. Call this after a sweep.
    pub fn excuse_dangling_words(&self) {
        let owner = self.collector.owner;
        for cell in self.tagged_blocks().flat_map(|block| self.marked_cells(block)) {
            for (slot, target) in self.tagged_references(cell.clone()) {
                if target >= LOWEST_HEAP_ADDRESS && Object::find(target, owner).is_none() {
                    // SAFETY: The slot is in the cell.
                    unsafe { barrier::write_barrier(cell.start, slot) };
                }
            }
        }
    }

    fn check_records(&self) -> Verdict {
        let Space { pages, shares, tracings, young_blocks, color, .. } = self.space;
        let is_ours = |block: &Block, address| {
            page_table::find(address, self.collector.owner).is_some_and(|found| std::ptr::eq(found, block))
        };
        let (mut used_bytes, mut live_bytes) = (0, 0);
        for block in pages.blocks() {
            let (part, tracing) = (&block.collected, tracings.get(usize::from(block.collected.heap())));
            let is_sound = block.pages().step_by(page_table::PAGE_BYTES).all(|page| is_ours(block, page))
                && tracing.is_some_and(|tracing| tracing.scanning() == part.scanning())
                // SAFETY: The block is the collector's, which no other thread uses.
                && unsafe { Cells::new(block) }.is_consistent(*color);
            require(is_sound, Violation::CorruptBlock { start: block.start() })?;
            used_bytes += block.pages().len();
            live_bytes += part.survivor_count() * block.cell_bytes();
        }

        let are_lists_sound = shares.iter().enumerate().all(|(heap, share)| {
            let lists = || share.open_blocks.iter().enumerate();
            let open = || lists().flat_map(|(class, list)| list.iter().map(move |block| (class, block)));
            let belongs = |(class, block): (usize, &Block)| {
                is_ours(block, block.start())
                    && usize::from(block.collected.heap()) == heap
                    && block.class().is_some_and(|own| own.index() == class)
            };
            open().all(belongs)
                && open().map(|(_, block)| space::free_bytes(block)).sum::<usize>() == share.open_bytes
        });
        let is_sound = are_lists_sound
            && young_blocks.iter().all(|block| is_ours(block, block.start()))
            && (used_bytes, live_bytes) == (pages.used_bytes(), self.space.live_bytes());
        require(is_sound, Violation::CorruptTotals)
    }

    fn tagged_blocks(&self) -> impl Iterator<Item = &'static Block> {
        self.space.pages.blocks().filter(|block| block.collected.scanning() == Scanning::Tagged)
    }

    fn marked_cells(&self, block: &'static Block) -> impl Iterator<Item = Range<usize>> {
        // SAFETY: The block is the collector's, which no other thread uses.
        let runs = unsafe { Cells::new(block) }.marked_runs(0..block.cell_count(), self.space.color);
        runs.flatten().map(|index| block.addresses(index..index + 1))
    }

    /// The slots of an allocated cell that the tagging accepts, each with the address that it refers to.
    fn tagged_references(&self, cell: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        let tagging = self.collector.config.tagging;
        // SAFETY: An allocated cell is aligned and readable.
        let words = cell.clone().step_by(WORD_BYTES).zip(unsafe { read_words(cell.start, cell.len()) });
        words.filter_map(move |(slot, word)| Some((slot, tagging.decode(word)?)))
    }

    fn is_unmarked(&self, address: usize) -> bool {
        Object::find(address, self.collector.owner).is_some_and(|object| !object.is_marked(self.space.color))
    }
}
