//! The blocks of one collector, and the sweep that sorts them after marking.
//!
//! A small block is open (listed here, with free cells), lent to one allocator, or used up until the next
//! sweep. The sweep reads only state bytes: allocators find the free runs and zero them when they need them.

use crate::block::{Block, BlockList, Shape};
use crate::cell::Cells;
use crate::config::Format;
use crate::page_heap::{NewBlock, PageHeap};
use crate::page_table::Owner;
use crate::size_class::SizeClass;

/// A format and a size class, which together decide the blocks that a small object can go in.
#[derive(Clone, Copy)]
pub(crate) struct Kind {
    pub format: Format,
    pub class: SizeClass,
}

impl Kind {
    pub const COUNT: usize = Format::COUNT * SizeClass::COUNT;

    #[inline]
    pub const fn index(self) -> usize {
        self.class.index() * Format::COUNT + self.format as usize
    }
}

/// A small block that one allocator has to itself until the next collection.
#[derive(Clone, Copy)]
pub(crate) struct Loan {
    pub block: &'static Block,
    pub was_empty: bool,
}

pub(crate) struct Space {
    pub pages: PageHeap,
    open_blocks: [BlockList; Kind::COUNT],
}

impl Space {
    pub fn new(owner: Owner) -> Self {
        Self { pages: PageHeap::new(owner), open_blocks: [BlockList::EMPTY; Kind::COUNT] }
    }

    /// Lends a block that has a free cell.
    pub fn lend(&mut self, kind: Kind) -> Option<Loan> {
        match self.open_blocks[kind.index()].pop() {
            Some(block) => Some(Loan { block, was_empty: false }),
            None => {
                let block = self.acquire(kind.format, Shape::Small(kind.class))?.block;
                Some(Loan { block, was_empty: true })
            }
        }
    }

    pub fn acquire(&mut self, format: Format, shape: Shape) -> Option<NewBlock> {
        self.pages.acquire(shape, |block, side_table| Cells::prepare(block, format, side_table))
    }

    /// Frees all that is unmarked, and returns the bytes that survive.
    ///
    /// # Safety
    ///
    /// The caller is collecting, marking is complete, and no block is on loan.
    pub unsafe fn sweep(&mut self, poisons: bool) -> usize {
        self.open_blocks.fill(BlockList::EMPTY);
        let mut live_bytes = 0;
        let sweep_block = |block: &'static Block| {
            // SAFETY: The caller is collecting, and marking is complete.
            let (format, survivors) = unsafe {
                let mut cells = Cells::new(block);
                if poisons {
                    cells.poison_unmarked();
                }
                (cells.format(), cells.sweep())
            };
            live_bytes += survivors * block.cell_bytes();
            if let Some(class) = block.class()
                && (1..block.cell_count()).contains(&survivors)
            {
                self.open_blocks[Kind { format, class }.index()].push(block);
            }
            survivors > 0
        };
        // SAFETY: A block with no survivors is dead, and has not been listed again.
        unsafe { self.pages.retain(sweep_block) };
        live_bytes
    }
}
