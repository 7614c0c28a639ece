//! Marking: from candidate words to objects, and on through what those objects hold.
//!
//! An object is marked when it is found and scanned when it comes off an explicit stack, so nesting costs
//! no machine stack. Every candidate is checked against the page table and the cell's state, so any word is
//! safe to offer. Tracing never calls `malloc`, whose heap is locked while a full collection reads it.

use std::ops::Range;
use std::{iter, mem};

use crate::c_memory::CMemory;
use crate::cell::{Cells, Object};
use crate::collector::Collector;
use crate::config::{Depth, Format, Tagging};
use crate::mapped_vec::MappedVec;
use crate::page_table::Owner;
use crate::platform;
use crate::space::Space;

const WORD_BYTES: usize = size_of::<usize>();

/// Long ranges are scanned a slice at a time, and what a slice reaches is traced before the next. Smaller
/// slices keep the stack shorter, and cost more pushes.
const SLICE_BYTES: usize = 4 << 10;

/// How many objects are being fetched while one is scanned. More hide more of the memory latency, until
/// the processor runs out of fill buffers.
const PREFETCH_DISTANCE: usize = 8;

/// Aligned, readable words that have yet to be scanned.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pending {
    start: usize,
    /// The end, with the lowest bit set if the words are conservative.
    flagged_end: usize,
}

impl Pending {
    #[inline]
    fn new(words: Range<usize>, is_conservative: bool) -> Self {
        Self { start: words.start, flagged_end: words.end | usize::from(is_conservative) }
    }

    #[inline]
    fn into_parts(self) -> (Range<usize>, bool) {
        (self.start..self.flagged_end & !1, self.flagged_end & 1 != 0)
    }
}

pub(crate) type MarkStack = MappedVec<Pending>;

/// Receives the roots of one collection and traces from them.
pub struct Marker<'collection> {
    tracer: Tracer<'collection>,
    space: &'collection Space,
    /// Present in a full collection.
    c_memory: Option<&'collection CMemory>,
    has_marked_own_roots: bool,
    root_bytes: u64,
    static_bytes: Option<u64>,
}

impl<'collection> Marker<'collection> {
    /// # Safety
    ///
    /// The contract of [`Collector::collect`] holds.
    pub(crate) unsafe fn new(
        collector: &Collector,
        space: &'collection Space,
        stack: &'collection mut MarkStack,
        c_memory: Option<&'collection CMemory>,
    ) -> Self {
        let tracer = Tracer {
            owner: collector.owner,
            tagging: collector.config.tagging,
            stack,
            watched_start: 0,
            watched_bytes: 0,
            watched_hits: MappedVec::new(),
        };
        Self { tracer, space, c_memory, has_marked_own_roots: false, root_bytes: 0, static_bytes: None }
    }

    /// The depth of this collection, which may be less than was asked for.
    pub fn depth(&self) -> Depth {
        if self.c_memory.is_some() { Depth::Full } else { Depth::Ordinary }
    }

    /// Marks what a tagged word refers to, if anything.
    #[inline]
    pub fn mark_word(&mut self, word: usize) {
        self.tracer.visit_tagged(word);
    }

    /// Marks the object that holds `address`, if any.
    #[inline]
    pub fn mark_address(&mut self, address: usize) {
        self.tracer.visit(address);
    }

    /// Marks what the aligned words in `addresses` refer to, as plain addresses or as tagged words.
    ///
    /// # Safety
    ///
    /// The range is readable.
    pub unsafe fn scan_range(&mut self, addresses: Range<usize>) {
        self.root_bytes += addresses.len() as u64;
        // SAFETY: The caller promises that the range is readable.
        unsafe { self.tracer.trace_from(addresses) };
    }

    /// Declares the one range outside the heap for which references are recorded. Call this before marking.
    ///
    /// The marker itself holds the start of the range, so take the stack pointer to scan from before
    /// [`Collector::collect`] is called, and not inside it.
    pub fn watch(&mut self, addresses: Range<usize>) {
        (self.tracer.watched_start, self.tracer.watched_bytes) = (addresses.start, addresses.len());
    }

    /// The distinct watched addresses that have been seen since the last call, in ascending order.
    pub fn take_watched(&mut self) -> Vec<usize> {
        let mut hits: Vec<_> = iter::from_fn(|| self.tracer.watched_hits.pop()).collect();
        hits.sort_unstable();
        hits.dedup();
        hits
    }

    /// Traces all that the roots so far reach. The first call adds the collector's own roots: handed-over
    /// objects, or C's memory. More may be marked afterwards, and this called again.
    pub fn finish(&mut self) {
        if !mem::replace(&mut self.has_marked_own_roots, true) {
            // SAFETY: The blocks are the collector's, and this is a collection.
            let mut blocks = self.space.pages.blocks().map(|block| unsafe { Cells::new(block) });
            match self.c_memory {
                None => blocks.for_each(|cells| {
                    cells.handed_over().for_each(|object| self.tracer.mark(object));
                    self.tracer.drain();
                }),
                Some(c_memory)
                    if self.tracer.watched_bytes > 0 || blocks.any(|cells| cells.has_handed_over()) =>
                {
                    self.static_bytes = Some(c_memory.scan(self));
                }
                Some(_) => {}
            }
        }
        self.tracer.drain();
    }

    /// Whether `address` is in an object of this heap that has been found live. Call [`Self::finish`] first.
    pub fn is_marked(&self, address: usize) -> bool {
        Object::find(address, self.tracer.owner).is_some_and(Object::is_marked)
    }

    /// Marks what a word refers to, as a plain address or as a tagged word.
    pub(crate) fn mark_conservative(&mut self, word: usize) {
        self.tracer.visit_conservative(word);
    }

    /// Like [`Self::scan_range`], for memory that does not count as the client's roots.
    ///
    /// # Safety
    ///
    /// The range is readable.
    pub(crate) unsafe fn trace_from(&mut self, addresses: Range<usize>) {
        // SAFETY: The caller promises that the range is readable.
        unsafe { self.tracer.trace_from(addresses) };
    }

    pub(crate) fn root_bytes(&self) -> u64 {
        self.root_bytes
    }

    pub(crate) fn static_bytes(&self) -> Option<u64> {
        self.static_bytes
    }
}

struct Tracer<'collection> {
    owner: Owner,
    tagging: Tagging,
    stack: &'collection mut MarkStack,
    watched_start: usize,
    watched_bytes: usize,
    watched_hits: MappedVec<usize>,
}

impl Tracer<'_> {
    #[inline(always)]
    fn visit(&mut self, address: usize) {
        if let Some(object) = Object::find(address, self.owner) {
            self.mark(object);
        } else if address.wrapping_sub(self.watched_start) < self.watched_bytes {
            self.watched_hits.push(address).unwrap_or_else(|| out_of_memory());
        }
    }

    #[inline(always)]
    fn visit_tagged(&mut self, word: usize) {
        if let Some(address) = self.tagging.decode(word) {
            self.visit(address);
        }
    }

    #[inline(always)]
    fn visit_conservative(&mut self, word: usize) {
        self.visit(word);
        self.visit_tagged(word);
    }

    #[inline(always)]
    fn mark(&mut self, object: Object) {
        if object.mark() && object.format() != Format::PointerFree {
            self.push(Pending::new(object.extent(), object.format() == Format::Conservative));
        }
    }

    #[inline(always)]
    fn push(&mut self, pending: Pending) {
        self.stack.push(pending).unwrap_or_else(|| out_of_memory());
    }

    /// Scans a range conservatively, and traces all that it reaches.
    ///
    /// # Safety
    ///
    /// The range is readable.
    unsafe fn trace_from(&mut self, addresses: Range<usize>) {
        let words = addresses.start.next_multiple_of(WORD_BYTES)..addresses.end / WORD_BYTES * WORD_BYTES;
        if !words.is_empty() {
            self.push(Pending::new(words, true));
            self.drain();
        }
    }

    /// Empties the stack. Entries wait in a short queue on the way, while their memory is fetched.
    fn drain(&mut self) {
        let mut queue = [Pending::default(); PREFETCH_DISTANCE];
        let (mut entered, mut left) = (0, 0);
        loop {
            // Along a list there is nothing else to do during a fetch, and the queue would only add delay.
            while entered == left
                && self.stack.len() == 1
                && let Some(pending) = self.stack.pop()
            {
                self.scan(pending);
            }
            while entered - left < PREFETCH_DISTANCE
                && let Some(pending) = self.stack.pop()
            {
                platform::prefetch(pending.start);
                queue[entered % PREFETCH_DISTANCE] = pending;
                entered += 1;
            }
            if entered == left {
                return;
            }
            self.scan(queue[left % PREFETCH_DISTANCE]);
            left += 1;
        }
    }

    #[inline(always)]
    fn scan(&mut self, pending: Pending) {
        let (mut words, is_conservative) = pending.into_parts();
        if words.len() > SLICE_BYTES {
            self.push(Pending::new(words.start + SLICE_BYTES..words.end, is_conservative));
            words.end = words.start + SLICE_BYTES;
        }
        let words = (0..words.len() / WORD_BYTES).map(|index| {
            // SAFETY: Pending words are aligned and readable. The read is volatile because stacks and C's
            // memory hold bytes that the compiler takes for uninitialized.
            unsafe { (words.start as *const usize).add(index).read_volatile() }
        });
        if is_conservative {
            words.for_each(|word| self.visit_conservative(word));
        } else {
            words.for_each(|word| self.visit_tagged(word));
        }
    }
}

impl Drop for Tracer<'_> {
    fn drop(&mut self) {
        self.stack.shrink();
    }
}

#[cold]
fn out_of_memory() -> ! {
    platform::abort_with(format_args!("out of memory while collecting garbage"))
}
