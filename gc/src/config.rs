//! What a client tells the collector: how references look, what objects hold, and how far to look.

use std::num::{NonZeroU64, NonZeroUsize};

/// The settings of one collector.
#[derive(Clone, Copy, Debug, Default)]
pub struct Config {
    /// How the client's words encode references.
    pub tagging: Tagging,
    /// Asks for a collection at every Nth allocation and poisons what dies, to expose missing roots.
    pub stress: Option<NonZeroU64>,
    /// Allows minor collections. The client must then run the [barrier](crate::write_barrier) at its stores.
    pub generational: bool,
    /// Runs the [verifier](crate::Collector::verify) at every collection, and aborts with what it finds.
    pub verifies: bool,
    /// How many threads mark a large heap, the collecting one included. The default is one for each
    /// processor, up to 8.
    pub markers: Option<NonZeroUsize>,
    /// No major collection is due while the heap is smaller than this, which trades memory for time.
    pub heap_floor_bytes: usize,
    /// The size at which the collector [is exhausted](crate::Collector::is_exhausted). The default is three
    /// quarters of the physical memory, or of the control group's limit if that is less.
    pub heap_limit_bytes: Option<usize>,
    /// Makes full collections free the `malloc` blocks that nothing reaches, and [`malloc`](crate::manual)
    /// call for them. All that the program has mapped is then a root, but no other collector's objects are,
    /// so this is for one collector in a process. The unscanned heap keeps `malloc` blocks alive, though still
    /// no objects. The client must keep no block that it allocates while the threads are stopped.
    pub collects_malloc: bool,
}

/// A word `w` is a reference to the address `w >> shift` when `w & mask == tag`.
///
/// That address may be interior, stale or outside the heap. By default every word is a plain address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tagging {
    /// The bits that tell references from other words.
    pub mask: usize,
    /// What those bits are in a reference.
    pub tag: usize,
    /// How many bits lie below the address.
    pub shift: u32,
}

impl Tagging {
    #[inline]
    pub(crate) fn decode(self, word: usize) -> Option<usize> {
        (word & self.mask == self.tag).then_some(word >> self.shift)
    }

    /// Also accepts an address that has been shifted and has yet to get its tag. A compiler may keep only that
    /// across a call, and add the tag wherever the reference is used.
    #[inline]
    pub(crate) fn decode_conservatively(self, word: usize) -> Option<usize> {
        (word & self.mask == self.tag || word.trailing_zeros() >= self.shift).then_some(word >> self.shift)
    }
}

/// Which words of an object may be references.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Format {
    /// None of them.
    PointerFree = 0,
    /// Those that the [`Tagging`] accepts.
    Tagged,
    /// Any of them, as a plain address or through the [`Tagging`].
    Conservative,
}

impl Format {
    /// Every collector starts with a heap for each, in this order.
    pub(crate) const ALL: [Self; 3] = [Self::PointerFree, Self::Tagged, Self::Conservative];

    /// The room that an object needs. C may keep only a pointer one past the end of its data, so the formats
    /// that suit C get a spare byte, which keeps such a pointer inside the cell.
    #[inline]
    pub(crate) const fn padded_bytes(self, bytes: usize) -> usize {
        match self {
            Self::Tagged => bytes,
            Self::PointerFree | Self::Conservative => bytes.saturating_add(1),
        }
    }
}

/// How much a collection can reclaim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Only young objects, which are those allocated since the last collection, and none that was handed over.
    Minor,
    /// All but the objects that were handed over to C, so it reads none of C's memory.
    Ordinary,
    /// Anything, after scanning C's memory.
    Full,
}
