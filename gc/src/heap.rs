//! The heaps of a collector, each of which has its own way to find the references in its objects.
//!
//! A block belongs to one heap. All of a collector's heaps are collected together, so references between
//! them, cycles included, need nothing special.

use std::ops::Range;

use crate::config::Format;
use crate::page_table::Owner;

/// Takes the addresses of a cell, and passes each address that the object refers to to its second argument.
///
/// It runs during a collection, on any thread and perhaps twice for one object. It must accept a cell that
/// is still all zeros, and must not allocate, even with `malloc`, or panic. Any word is safe to pass on.
pub type TraceFunction = dyn Fn(Range<usize>, &mut dyn FnMut(usize)) + Send + Sync;

/// How the references in a heap's objects are found.
///
/// Only objects of [`Format::Tagged`] need [barriers](crate::write_barrier). Every minor collection scans all
/// other old objects that can hold references.
pub enum Tracing {
    /// As in the collector's own heap of this format.
    Format(Format),
    /// The object is an array of records, in which certain words are plain addresses.
    Records {
        /// The size of a record, from 1 to 64.
        word_count: u32,
        /// Bit `n` is set if word `n` of a record is an address.
        references: u64,
    },
    /// By a function of the client's.
    Function(Box<TraceFunction>),
}

impl Tracing {
    pub(crate) fn scanning(&self) -> Scanning {
        match self {
            Self::Format(Format::PointerFree) => Scanning::Nothing,
            Self::Format(Format::Tagged) => Scanning::Tagged,
            Self::Format(Format::Conservative) => Scanning::Conservative,
            Self::Records { .. } | Self::Function(_) => Scanning::Custom,
        }
    }

    /// Visits the references in a cell whose scanning is [`Scanning::Custom`].
    ///
    /// # Safety
    ///
    /// The cell is allocated, in a heap with this tracing.
    pub(crate) unsafe fn trace(&self, cell: Range<usize>, visit: &mut dyn FnMut(usize)) {
        match self {
            Self::Format(_) => {}
            Self::Records { word_count, references } => {
                // SAFETY: An allocated cell is aligned and readable.
                let words = unsafe { read_words(cell.start, cell.len()) }.zip((0..*word_count).cycle());
                words.filter(|(_, place)| references >> place & 1 != 0).for_each(|(word, _)| visit(word));
            }
            Self::Function(trace) => trace(cell, visit),
        }
    }
}

/// What the marker does with an object. It fits in the spare bits of an aligned address.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Scanning {
    Nothing = 0,
    Tagged,
    Conservative,
    /// The heap's [`Tracing`] decides.
    Custom,
}

impl Scanning {
    /// Whether references can be stored in such an object without a barrier.
    pub fn is_written_unseen(self) -> bool {
        matches!(self, Self::Conservative | Self::Custom)
    }
}

/// Names one of the heaps of a collector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeapId {
    pub(crate) owner: Owner,
    pub(crate) index: u16,
    /// The format whose rule for pointers one past the end applies.
    pub(crate) padding: Format,
}

impl HeapId {
    pub(crate) fn new(owner: Owner, index: u16, tracing: &Tracing) -> Self {
        let padding = if let Tracing::Format(format) = tracing { *format } else { Format::Tagged };
        Self { owner, index, padding }
    }
}

pub(crate) const WORD_BYTES: usize = size_of::<usize>();

/// # Safety
///
/// The range is aligned, and stays readable while the result is used.
#[inline(always)]
pub(crate) unsafe fn read_words(start: usize, bytes: usize) -> impl Iterator<Item = usize> {
    (0..bytes / WORD_BYTES).map(move |index| {
        // SAFETY: The caller vouches for the range. The read is volatile because stacks and C's memory hold
        // bytes that the compiler takes for uninitialized.
        unsafe { (start as *const usize).add(index).read_volatile() }
    })
}
