//! Marking: the client's roots, the collector's own, and the tracing of all that they reach.
//!
//! The collecting thread finds the roots alone. Helpers join in only while it drains its stack, so at all
//! other times it has the heap to itself.

mod helpers;
mod parts;
mod pool;
mod tracer;

use std::ops::Range;
use std::{iter, mem};

pub(crate) use self::helpers::Helpers;
pub use self::parts::{Parts, Whole};
use self::pool::Pool;
pub(crate) use self::tracer::MarkStack;
use self::tracer::{Pending, Rules, Tracer};
use crate::barrier::Cards;
use crate::block::Block;
use crate::c_memory::CMemory;
use crate::cell::{Cells, Object};
use crate::collector::Collector;
use crate::config::Depth;
use crate::heap::{Scanning, WORD_BYTES, read_words};
use crate::mapped_vec::MappedVec;
use crate::space::Space;

/// Roots pile up to this many before they are traced. More give helpers more to share, and take more memory.
const MOST_QUEUED_ROOTS: usize = 2048;

/// What marking measured.
pub(crate) struct Measures {
    pub depth: Depth,
    /// The ranges and words that the client marked.
    pub root_bytes: u64,
    /// All that was read, roots included, and the part of it that helpers read.
    pub read_bytes: u64,
    pub helped_bytes: u64,
    /// C's static data and thread-locals, if they were scanned.
    pub static_bytes: Option<u64>,
}

/// Receives the roots of one collection and traces from them.
pub struct Marker<'collection> {
    tracer: Tracer<'collection>,
    space: &'collection Space,
    pool: Option<&'collection Pool>,
    is_major: bool,
    /// Present in a full collection.
    c_memory: Option<&'collection CMemory>,
    /// The parts of C's memory that are no roots.
    passed_over: MappedVec<Range<usize>>,
    uses_cards: bool,
    has_marked_own_roots: bool,
    has_marked_malloc_roots: bool,
    /// The single words among the client's roots, which the tracer does not count as read.
    root_word_count: u64,
    root_bytes: u64,
    helped_bytes: u64,
    static_bytes: Option<u64>,
}

impl<'collection> Marker<'collection> {
    /// # Safety
    ///
    /// The contract of [`Collector::collect`] holds, and no object is marked if the collection is major.
    pub(crate) unsafe fn new(
        collector: &Collector,
        space: &'collection Space,
        stack: MarkStack,
        helpers: &'collection Helpers,
        is_major: bool,
        c_memory: Option<&'collection CMemory>,
    ) -> Self {
        let collects_malloc = collector.config.collects_malloc;
        let needs_c =
            || collects_malloc || space.pages.blocks().any(|block| block.collected.has_handed_over());
        let c_memory = c_memory.filter(|c_memory| !needs_c() || c_memory.stop_threads());
        let rules = Rules {
            owner: collector.owner,
            color: space.color,
            tagging: collector.config.tagging,
            tracings: &space.tracings,
            watched_start: 0,
            watched_bytes: 0,
            marks_malloc: collects_malloc && c_memory.is_some(),
        };
        Self {
            // SAFETY: The caller is collecting.
            tracer: unsafe { Tracer::new(rules, stack) },
            space,
            pool: helpers.pool(),
            is_major,
            c_memory,
            passed_over: MappedVec::new(),
            uses_cards: collector.config.generational,
            has_marked_own_roots: false,
            has_marked_malloc_roots: false,
            root_word_count: 0,
            root_bytes: 0,
            helped_bytes: 0,
            static_bytes: None,
        }
    }

    /// The depth of this collection, which may differ from what was asked for. [`Self::watch`] can lower it.
    pub fn depth(&self) -> Depth {
        match self.c_memory {
            Some(_) => Depth::Full,
            None if self.is_major => Depth::Ordinary,
            None => Depth::Minor,
        }
    }

    /// Marks what a tagged word refers to, if anything.
    #[inline]
    pub fn mark_word(&mut self, word: usize) {
        self.root_word_count += 1;
        self.tracer.visit_tagged(word);
    }

    /// Marks the object that holds `address`, if any.
    #[inline]
    pub fn mark_address(&mut self, address: usize) {
        self.root_word_count += 1;
        self.tracer.visit(address);
    }

    /// Marks what a word refers to, as a plain address or as a tagged word.
    pub(crate) fn mark_conservative(&mut self, word: usize) {
        self.tracer.visit_conservative(word);
    }

    /// Marks what the aligned words in `addresses` refer to, as plain addresses or as tagged words.
    ///
    /// # Safety
    ///
    /// The range is readable.
    pub unsafe fn scan_range(&mut self, addresses: Range<usize>) {
        self.root_bytes += addresses.len() as u64;
        // SAFETY: The caller promises that the range is readable, and it is scanned before this returns.
        unsafe { self.queue_range(addresses) };
        self.drain();
    }

    /// Says that static data or frames at `addresses` need not be read, since the client marks what they refer to. It comes
    /// before [`Self::finish`].
    pub fn pass_over(&mut self, addresses: Range<usize>) {
        if self.c_memory.is_some() {
            // What there is no room for is only read after all.
            let _ = self.passed_over.push(addresses);
        }
    }

    /// Like [`Self::scan_range`], for C's memory outside the heaps.
    ///
    /// # Safety
    ///
    /// The range is readable.
    pub(crate) unsafe fn trace_from(&mut self, mut addresses: Range<usize>) {
        while !addresses.is_empty() {
            let overlaps = |gap: &&Range<usize>| gap.start < addresses.end && addresses.start < gap.end;
            let gap = self.passed_over.iter().filter(overlaps).min_by_key(|gap| gap.start);
            let gap = gap.cloned().unwrap_or(addresses.end..addresses.end);
            // SAFETY: That is a part of the range, or empty, and is scanned before this returns.
            unsafe { self.queue_range(addresses.start..gap.start) };
            addresses.start = gap.end;
        }
        self.drain();
    }

    /// Like [`Self::scan_range`], but may put the work off, which lets helpers share many short ranges.
    ///
    /// # Safety
    ///
    /// The range is readable until [`Self::finish`] has returned.
    pub(crate) unsafe fn queue_range(&mut self, addresses: Range<usize>) {
        let words = addresses.start.next_multiple_of(WORD_BYTES)..addresses.end / WORD_BYTES * WORD_BYTES;
        if !words.is_empty() {
            // SAFETY: The words are aligned, and the caller promises that they are readable.
            self.tracer.push_or_scan(unsafe { Pending::new(words, Scanning::Conservative) });
            self.drain_if_crowded();
        }
    }

    /// Marks the `malloc` blocks that the words in `addresses` point to, and no object directly.
    ///
    /// # Safety
    ///
    /// The range is aligned and readable, and `malloc` blocks are being marked.
    pub(crate) unsafe fn scan_for_malloc_blocks(&mut self, addresses: Range<usize>) {
        self.root_bytes += addresses.len() as u64;
        // SAFETY: The caller vouches for the range.
        for word in unsafe { read_words(addresses.start, addresses.len()) } {
            self.tracer.visit_malloc(word);
            self.tracer
                .rules
                .tagging
                .decode(word)
                .into_iter()
                .for_each(|address| self.tracer.visit_malloc(address));
        }
        self.drain_if_crowded();
    }

    /// Like [`Self::scan_range`], for the stack that some thread left at `stack_pointer` when it switched to
    /// a [registered](crate::register_stack) one. Those frames are C's, so this does nothing unless C's memory
    /// is being read. Call it after [`Self::watch`].
    pub fn scan_stack_from(&mut self, stack_pointer: usize) {
        if let Some(c_memory) = self.c_memory {
            c_memory.scan_stack_from(stack_pointer, self);
        }
    }

    /// Finishes marking, and lets the threads that a full collection has stopped go on. Until then they may
    /// hold any lock but those of the manual heaps. The end of the collection does this too.
    ///
    /// If `malloc` blocks are [collected](crate::Config::collects_malloc), the unmarked ones are freed here.
    pub fn release_threads(&mut self) {
        self.finish();
        if let Some(c_memory) = self.c_memory {
            self.tracer.rules.marks_malloc = false;
            // SAFETY: Marking has just been finished.
            unsafe { c_memory.release_threads(self.root_bytes + self.static_bytes.unwrap_or(0)) };
        }
    }

    /// Declares the one range outside the heap for which references are recorded. Call this before marking,
    /// and before asking for the depth: a full collection stops the other threads here if it has not yet.
    /// A minor collection misses those in old objects.
    ///
    /// The marker itself holds the start of the range, so take the stack pointer to scan from before
    /// [`Collector::collect`] is called, and not inside it.
    pub fn watch(&mut self, addresses: Range<usize>) {
        let rules = &mut self.tracer.rules;
        (rules.watched_start, rules.watched_bytes) = (addresses.start, addresses.len());
        self.c_memory = self.c_memory.filter(|c_memory| addresses.is_empty() || c_memory.stop_threads());
    }

    /// The distinct watched addresses that have been seen since the last call, in ascending order.
    pub fn take_watched(&mut self) -> Vec<usize> {
        let mut hits: Vec<_> = iter::from_fn(|| self.tracer.findings.watched_hits.pop()).collect();
        hits.sort_unstable();
        hits.dedup();
        hits
    }

    /// Traces all that the roots so far reach. The first call adds the collector's own roots: old objects,
    /// handed-over objects, or C's memory. More may be marked afterwards, and this called again, at little
    /// cost beyond that of the new objects.
    pub fn finish(&mut self) {
        self.finish_short_of_malloc();
        if let Some(c_memory) = self.c_memory
            && !mem::replace(&mut self.has_marked_malloc_roots, true)
        {
            c_memory.queue_malloc_roots(self);
            self.finish_short_of_malloc();
        }
    }

    /// Like [`Self::finish`], but leaves out the `malloc` blocks that are roots, to see what only those keep.
    pub fn finish_short_of_malloc(&mut self) {
        if !mem::replace(&mut self.has_marked_own_roots, true) {
            self.mark_own_roots();
        }
        self.drain();
        // Each pass scans the objects that the stack had no room for, and so gets further.
        while mem::take(&mut self.tracer.findings.has_overflowed) {
            if let Some(c_memory) = self.c_memory {
                c_memory.keep_all_malloc_blocks(self);
                self.drain();
            }
            for block in self.space.pages.blocks() {
                self.queue_marked(block, block.pages());
                self.drain();
            }
        }
    }

    /// Whether `address` is in an object of this collector that has been found live, as all old objects are
    /// in a minor collection. Call [`Self::finish`] first.
    #[inline]
    pub fn is_marked(&self, address: usize) -> bool {
        let Rules { owner, color, .. } = self.tracer.rules;
        Object::find(address, owner).is_some_and(|object| object.is_marked(color))
    }

    fn mark_own_roots(&mut self) {
        let space = self.space;
        if self.uses_cards {
            space.pages.blocks().for_each(|block| self.revisit(block));
        }
        match (self.depth(), self.c_memory) {
            (Depth::Minor, _) => space.young_blocks.iter().for_each(|block| self.mark_handed_over(block)),
            (_, None) => space.pages.blocks().for_each(|block| self.mark_handed_over(block)),
            (_, Some(c_memory)) => self.static_bytes = c_memory.scan(self),
        }
    }

    /// Cleans a block's cards. A minor collection also scans the old objects that may have changed.
    fn revisit(&mut self, block: &'static Block) {
        let has_roots = !self.is_major && block.collected.survivor_count() > 0;
        let scanning = block.collected.scanning();
        if scanning == Scanning::Tagged {
            // SAFETY: No thread runs a barrier during a collection.
            unsafe { Cards::new(block) }.clean(|addresses| {
                if has_roots {
                    self.queue_marked(block, addresses);
                }
            });
        } else if has_roots && scanning.is_written_unseen() {
            self.queue_marked(block, block.pages());
        }
    }

    /// Scans those parts of a block's marked objects that are in `addresses`.
    fn queue_marked(&mut self, block: &'static Block, addresses: Range<usize>) {
        let scanning = block.collected.scanning();
        // SAFETY: The block is the collector's, and helpers are idle whenever the runs are read.
        let runs = unsafe { Cells::new(block) }.marked_runs(block.cells_in(&addresses), self.space.color);
        let mut queue = |cells| {
            let whole = block.addresses(cells);
            let words = whole.start.max(addresses.start)..whole.end.min(addresses.end);
            // SAFETY: Allocated cells are aligned and readable, and cards are aligned too.
            self.tracer.push_or_scan(unsafe { Pending::new(words, scanning) });
        };
        match scanning {
            Scanning::Nothing => {}
            Scanning::Tagged | Scanning::Conservative => runs.for_each(queue),
            Scanning::Custom => runs.flatten().for_each(|index| queue(index..index + 1)),
        }
        self.drain_if_crowded();
    }

    fn mark_handed_over(&mut self, block: &'static Block) {
        let color = self.space.color;
        // SAFETY: The block is the collector's, this is a collection, and helpers are idle.
        unsafe { Cells::new(block).for_each_handed_over(color, |index| self.tracer.mark(block, index)) };
        self.drain_if_crowded();
    }

    fn drain_if_crowded(&mut self) {
        if self.tracer.stack.len() > MOST_QUEUED_ROOTS {
            self.drain();
        }
    }

    /// Traces what the client has marked so far. Before [`Self::finish`], that is without the collector's own roots.
    pub fn drain(&mut self) {
        while !self.tracer.stack.is_empty() {
            match self.pool {
                Some(pool) => self.helped_bytes += pool.drain(&mut self.tracer) as u64,
                None => self.tracer.trace(usize::MAX),
            }
        }
    }

    /// Completes the marking, and gives back the empty stack.
    pub(crate) fn conclude(mut self) -> (Measures, MarkStack) {
        self.release_threads();
        let word_bytes = self.root_word_count * WORD_BYTES as u64;
        let measures = Measures {
            depth: self.depth(),
            root_bytes: self.root_bytes + word_bytes,
            read_bytes: self.tracer.findings.read_bytes as u64 + word_bytes,
            helped_bytes: self.helped_bytes,
            static_bytes: self.static_bytes,
        };
        self.tracer.stack.shrink();
        (measures, self.tracer.stack)
    }
}
