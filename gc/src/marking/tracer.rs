//! One thread's marking: from candidate words to objects, and on through what those objects hold.
//!
//! An object is marked when it is found and scanned when it comes off an explicit stack, so nesting costs
//! no machine stack. Every candidate is checked against the page table and the cell's state, so any word is
//! safe to offer. Tracing never calls `malloc`, whose heap is locked while a full collection reads it.

use std::mem::MaybeUninit;
use std::ops::Range;

use crate::block::Block;
use crate::cell::{Color, Object};
use crate::config::Tagging;
use crate::heap::{Scanning, Tracing, WORD_BYTES, read_words};
use crate::manual::{self, Mark};
use crate::mapped_vec::MappedVec;
use crate::page_table::{self, Owner};
use crate::platform;

/// Longer ranges are halved, so that what one part reaches is traced before the next and other markers can
/// take a share. Smaller slices keep the stack shorter, and cost more pushes.
const SLICE_BYTES: usize = 2 << 10;

/// A range at least this long is scanned in batches of this size. Longer ones hide more of the memory latency,
/// and help fewer objects.
const BATCH_BYTES: usize = 512;

/// How many objects are being fetched while one is scanned. More hide more of the memory latency, until
/// the processor runs out of fill buffers.
const PREFETCH_DISTANCE: usize = 8;

/// An object this close to the last one is likely to be in the cache already.
const NEAR_BYTES: usize = 256;

/// Most words that are no references fall outside this, and are rejected at once.
const CANDIDATES: Range<usize> = 1 << 12..1 << platform::ADDRESS_BITS;

/// Aligned, readable words that have yet to be scanned. For custom scanning they are a whole cell.
#[derive(Clone, Copy)]
pub(crate) struct Pending {
    start: usize,
    /// The length, plus the scanning.
    flagged_bytes: usize,
}

impl Pending {
    const SCANNING_MASK: usize = 3;

    /// # Safety
    ///
    /// The range is aligned, and stays readable until it has been scanned.
    #[inline(always)]
    pub unsafe fn new(words: Range<usize>, scanning: Scanning) -> Self {
        Self { start: words.start, flagged_bytes: words.end - words.start + scanning as usize }
    }

    #[inline(always)]
    fn bytes(self) -> usize {
        self.flagged_bytes & !Self::SCANNING_MASK
    }

    #[inline(always)]
    fn is(self, scanning: Scanning) -> bool {
        self.flagged_bytes & Self::SCANNING_MASK == scanning as usize
    }

    /// Up to `most_bytes` from an offset within the range. Both are whole words.
    #[inline(always)]
    fn part(self, offset: usize, most_bytes: usize) -> Self {
        let bytes = most_bytes.min(self.bytes() - offset);
        Self { start: self.start + offset, flagged_bytes: bytes + (self.flagged_bytes & Self::SCANNING_MASK) }
    }

    fn halves(self) -> [Self; 2] {
        let low_bytes = (self.bytes() / 2).next_multiple_of(SLICE_BYTES);
        [self.part(0, low_bytes), self.part(low_bytes, usize::MAX)]
    }
}

/// Entries whose memory is being fetched. Their two words are kept apart, or the compiler would copy them with
/// one load, which has to wait for the two stores that have just pushed them.
#[derive(Default)]
struct Queue {
    starts: [usize; PREFETCH_DISTANCE],
    flagged_bytes: [usize; PREFETCH_DISTANCE],
    entered_count: usize,
    left_count: usize,
}

impl Queue {
    /// Adds an entry, and tells whether there is room for another.
    #[inline(always)]
    fn enter(&mut self, pending: Pending) -> bool {
        platform::prefetch(pending.start);
        let place = self.entered_count % PREFETCH_DISTANCE;
        (self.starts[place], self.flagged_bytes[place]) = (pending.start, pending.flagged_bytes);
        self.entered_count += 1;
        self.entered_count - self.left_count < PREFETCH_DISTANCE
    }

    #[inline(always)]
    fn leave(&mut self) -> Option<Pending> {
        (self.left_count != self.entered_count).then(|| {
            let place = self.left_count % PREFETCH_DISTANCE;
            self.left_count += 1;
            Pending { start: self.starts[place], flagged_bytes: self.flagged_bytes[place] }
        })
    }
}

pub(crate) type MarkStack = MappedVec<Pending>;

/// What all the markers of one collection go by.
#[derive(Clone, Copy)]
pub(super) struct Rules<'collection> {
    pub owner: Owner,
    pub color: Color,
    pub tagging: Tagging,
    pub tracings: &'collection [Tracing],
    pub watched_start: usize,
    pub watched_bytes: usize,
    /// Set while the threads are stopped for a collection that frees `malloc` blocks, or has set some aside.
    pub marks_malloc: bool,
}

/// What a marker has come across, apart from objects.
#[derive(Default)]
pub(super) struct Findings {
    pub read_bytes: usize,
    pub watched_hits: MappedVec<usize>,
    /// The stack could not grow, so some marked object has not been scanned.
    pub has_overflowed: bool,
}

impl Findings {
    #[cold]
    fn note_hit(&mut self, address: usize) {
        if self.watched_hits.last() != Some(&address) && self.watched_hits.push(address).is_none() {
            platform::abort_with(format_args!("out of memory while collecting garbage"));
        }
    }

    /// Moves everything here from `other`.
    pub fn absorb(&mut self, other: &mut Self) {
        while let Some(address) = other.watched_hits.pop() {
            self.note_hit(address);
        }
        self.read_bytes += std::mem::take(&mut other.read_bytes);
        self.has_overflowed |= std::mem::take(&mut other.has_overflowed);
    }
}

pub(super) struct Tracer<'collection> {
    pub rules: Rules<'collection>,
    pub stack: MarkStack,
    pub findings: Findings,
    /// Objects tend to refer to their neighbours, which are found here without the page table.
    last_block: &'static Block,
    is_tagging_plain: bool,
}

impl<'collection> Tracer<'collection> {
    /// # Safety
    ///
    /// The rules are those of a collection, which lasts for as long as the result is used.
    pub unsafe fn new(rules: Rules<'collection>, stack: MarkStack) -> Self {
        let is_tagging_plain = rules.tagging == Tagging::default();
        Self { rules, stack, findings: Findings::default(), last_block: Block::empty(), is_tagging_plain }
    }

    #[inline(always)]
    pub fn visit(&mut self, address: usize) {
        self.look_up(address, &mut Self::mark);
    }

    /// Passes on the block and index of the cell that holds `address`, and deals with any other address itself.
    #[inline(always)]
    fn look_up(&mut self, address: usize, found: &mut impl FnMut(&mut Self, &'static Block, usize)) {
        if !CANDIDATES.contains(&address) {
            return;
        }
        if let Some(index) = self.last_block.index_of(address) {
            found(self, self.last_block, index);
        } else if let Some(block) = page_table::find(address, self.rules.owner) {
            self.last_block = block;
            if let Some(index) = block.index_of(address) {
                found(self, block, index);
            }
        } else if address.wrapping_sub(self.rules.watched_start) < self.rules.watched_bytes {
            self.findings.note_hit(address);
        } else if self.rules.marks_malloc {
            self.visit_malloc(address);
        }
    }

    #[inline(never)]
    pub fn visit_malloc(&mut self, address: usize) {
        // SAFETY: The rules say that such blocks are being marked, and one that is marked is readable.
        let cell = unsafe {
            manual::change_mark(address, Mark::Unreached, Mark::Reached)
                .map(|cell| Pending::new(cell, Scanning::Conservative))
        };
        if let Some(cell) = cell {
            self.findings.has_overflowed |= self.stack.push(cell).is_none();
        }
    }

    #[inline(always)]
    pub fn visit_tagged(&mut self, word: usize) {
        if let Some(address) = self.rules.tagging.decode(word) {
            self.visit(address);
        }
    }

    #[inline(always)]
    pub fn visit_conservative(&mut self, word: usize) {
        self.look_up_conservative(word, &mut Self::mark);
    }

    #[inline(always)]
    fn look_up_conservative(
        &mut self,
        word: usize,
        found: &mut impl FnMut(&mut Self, &'static Block, usize),
    ) {
        self.look_up(word, found);
        if let Some(address) = self.rules.tagging.decode_conservatively(word) {
            self.look_up(address, found);
        }
    }

    #[inline(always)]
    pub fn mark(&mut self, block: &'static Block, index: usize) {
        let scanning = block.collected.scanning();
        if let Some(object) = Object::mark(block, index, self.rules.color)
            && scanning != Scanning::Nothing
            // SAFETY: An allocated cell is aligned and readable.
            && self.stack.push(unsafe { Pending::new(object.extent(), scanning) }).is_none()
        {
            self.findings.has_overflowed = true;
        }
    }

    /// Adds work that could not be found again by looking for marked objects, and so must not be dropped.
    pub fn push_or_scan(&mut self, pending: Pending) {
        if self.stack.push(pending).is_none() {
            self.scan(pending);
        }
    }

    /// Scans what is on the stack until it is empty or about `most_bytes` have been read.
    ///
    /// Far objects wait in a short queue on the way, while their memory is fetched. Near ones do not: depth
    /// first is often the order of their addresses, which the processor follows by itself.
    pub fn trace(&mut self, most_bytes: usize) {
        let (mut queue, mut read_bytes, mut last_start) = (Queue::default(), 0, 0_usize);
        while read_bytes < most_bytes {
            let pending = match self.stack.pop() {
                Some(pending) if (pending.start + NEAR_BYTES).wrapping_sub(last_start) < 2 * NEAR_BYTES => {
                    pending
                }
                far => {
                    if far.is_some_and(|pending| queue.enter(pending)) {
                        continue;
                    }
                    let Some(pending) = queue.leave() else { break };
                    pending
                }
            };
            last_start = pending.start;
            read_bytes += self.scan(pending);
        }
        while let Some(pending) = queue.leave() {
            self.push_or_scan(pending);
        }
        self.findings.read_bytes += read_bytes;
    }

    /// Scans the first slice of `pending`, leaves the rest on the stack, and returns the bytes that it read.
    #[inline(always)]
    fn scan(&mut self, mut pending: Pending) -> usize {
        if pending.bytes() > SLICE_BYTES {
            pending = self.split(pending);
        }
        if pending.is(Scanning::Custom) {
            self.scan_custom(pending.start..pending.start + pending.bytes());
        } else if pending.bytes() >= BATCH_BYTES {
            self.scan_in_batches(pending);
        } else {
            self.look_up_words(
                pending,
                #[inline(always)]
                |tracer, block, index| tracer.mark(block, index),
            );
        }
        pending.bytes()
    }

    /// Looks up each candidate among words whose scanning is not custom.
    #[inline(always)]
    fn look_up_words(&mut self, pending: Pending, mut found: impl FnMut(&mut Self, &'static Block, usize)) {
        // SAFETY: Pending words are aligned and readable.
        let words = unsafe { read_words(pending.start, pending.bytes()) };
        // These are not `for_each`, which would not be inlined.
        if self.is_tagging_plain {
            for word in words {
                self.look_up(word, &mut found);
            }
        } else if pending.is(Scanning::Tagged) {
            for word in words {
                if let Some(address) = self.rules.tagging.decode(word) {
                    self.look_up(address, &mut found);
                }
            }
        } else {
            for word in words {
                self.look_up_conservative(word, &mut found);
            }
        }
    }

    /// Fetches the states of all that a batch of words refers to before it marks any. Otherwise each mispredicted
    /// branch on a state would hold up the fetching of those after it.
    #[inline(never)]
    fn scan_in_batches(&mut self, pending: Pending) {
        // A conservative word is two candidates.
        let mut cells = [MaybeUninit::uninit(); 2 * BATCH_BYTES / WORD_BYTES];
        for offset in (0..pending.bytes()).step_by(BATCH_BYTES) {
            let mut count = 0;
            self.look_up_words(
                pending.part(offset, BATCH_BYTES),
                #[inline(always)]
                |_, block, index| {
                    block.collected.prefetch_state(index);
                    cells[count].write((block, index));
                    count += 1;
                },
            );
            // SAFETY: So many have just been written.
            for &(block, index) in unsafe { cells[..count].assume_init_ref() } {
                self.mark(block, index);
            }
        }
    }

    #[inline(never)]
    fn split(&mut self, mut pending: Pending) -> Pending {
        while pending.bytes() > SLICE_BYTES && !pending.is(Scanning::Custom) {
            let [low, high] = pending.halves();
            if self.stack.push(high).is_none() {
                break;
            }
            pending = low;
        }
        pending
    }

    #[inline(never)]
    fn scan_custom(&mut self, cell: Range<usize>) {
        let block = page_table::find(cell.start, self.rules.owner).expect("a pending cell is in the heap");
        let tracing = &self.rules.tracings[usize::from(block.collected.heap())];
        // SAFETY: The cell is allocated, in that heap.
        unsafe { tracing.trace(cell, &mut |address| self.visit(address)) };
    }
}
