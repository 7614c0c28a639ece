//! The process-wide map from any address to the block that holds it.
//!
//! Block descriptors live in the table, whose leaves are never unmapped. So looking up an arbitrary word
//! takes no lock and is safe while other heaps come and go: a reader checks the owner, and reads on only if
//! the page is its own. The static root points at leaves alone, so scanning it as C's data retains nothing.

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::{mem, ptr};

use crate::block::Block;
use crate::mapping::Mapping;
use crate::platform::ADDRESS_BITS;

/// The unit in which heaps take memory. Larger pages mean fewer descriptors and fewer trips to a heap's
/// lock; smaller ones round large objects up less and empty sooner.
pub(crate) const PAGE_BYTES: usize = 64 << 10;

/// Leaves cost only address space until touched, whereas every full collection scans the root.
const PAGES_PER_LEAF: usize = 1 << 18;
const LEAF_COUNT: usize = (1 << ADDRESS_BITS) / PAGE_BYTES / PAGES_PER_LEAF;

type Leaf = [Entry; PAGES_PER_LEAF];

static LEAVES: [AtomicPtr<Leaf>; LEAF_COUNT] = [const { AtomicPtr::new(ptr::null_mut()) }; LEAF_COUNT];

/// All zeros is the entry of a page that nobody owns.
#[repr(C, align(64))]
struct Entry {
    owner: AtomicU64,
    /// The descriptor in the entry of the first page of this page's block.
    head: AtomicPtr<Block>,
    block: Block,
}

/// The identity of a heap, which is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Owner(u64);

impl Owner {
    const NOBODY: Self = Self(0);
    pub const SCANNED: Self = Self(1);
    pub const UNSCANNED: Self = Self(2);

    pub fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(Owner::UNSCANNED.0 + 1);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

#[inline]
fn entry(address: usize) -> Option<&'static Entry> {
    let page = address / PAGE_BYTES;
    let leaf = LEAVES.get(page / PAGES_PER_LEAF)?.load(Acquire);
    // SAFETY: A published leaf stays mapped, and zeros are valid entries.
    Some(&unsafe { leaf.as_ref() }?[page % PAGES_PER_LEAF])
}

fn reserved_entry(address: usize) -> &'static Entry {
    entry(address).expect("a heap reserves entries for all that it maps")
}

/// The block of `owner` whose pages hold `address`.
#[inline]
pub(crate) fn find(address: usize, owner: Owner) -> Option<&'static Block> {
    let entry = entry(address)?;
    // SAFETY: `publish` points `head` into a leaf before it sets the owner.
    (entry.owner.load(Acquire) == owner.0).then(|| unsafe { &*entry.head.load(Relaxed) })
}

/// Makes sure that `addresses` have entries.
pub(crate) fn reserve(addresses: Range<usize>) -> Option<()> {
    let leaf_of = |address| address / PAGE_BYTES / PAGES_PER_LEAF;
    for slot in LEAVES.get(leaf_of(addresses.start)..=leaf_of(addresses.end - 1))? {
        if slot.load(Acquire).is_null() {
            let leaf = Mapping::new(size_of::<Leaf>())?;
            if slot.compare_exchange(ptr::null_mut(), leaf.start as *mut Leaf, AcqRel, Acquire).is_ok() {
                mem::forget(leaf);
            }
        }
    }
    Some(())
}

/// The descriptor for a block that starts at `start`, a reserved address.
pub(crate) fn descriptor(start: usize) -> &'static Block {
    &reserved_entry(start).block
}

/// Lets `find` see a block whose descriptor is filled in.
pub(crate) fn publish(block: &'static Block, owner: Owner) {
    for entry in block.pages().step_by(PAGE_BYTES).map(reserved_entry) {
        entry.head.store(ptr::from_ref(block).cast_mut(), Relaxed);
        entry.owner.store(owner.0, Release);
    }
}

/// Hides a block from `find`. This must come before unmapping, after which another heap may get its pages.
pub(crate) fn withdraw(block: &Block) {
    for entry in block.pages().step_by(PAGE_BYTES).map(reserved_entry) {
        entry.owner.store(Owner::NOBODY.0, Release);
    }
}
