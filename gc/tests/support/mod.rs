//! A collector with one allocator, whose objects are plain addresses.

#![allow(dead_code, reason = "each test program uses a part of this")]

use std::num::NonZeroU64;
use std::sync::Arc;

use esh_gc::{Allocator, Collector, Config, Depth, Format, Marker, Tagging};

pub const TAGGING: Tagging = Tagging { mask: 3, tag: 2, shift: 16 };
pub const MEGABYTE: usize = 1 << 20;

pub fn tagged(address: usize) -> usize {
    address << TAGGING.shift | TAGGING.tag
}

/// Writes a word of a live object.
pub fn store(object: usize, index: usize, word: usize) {
    // SAFETY: The tests pass only live objects and indexes within them.
    unsafe { (object as *mut usize).add(index).write(word) }
}

/// Reads a word of a live object.
pub fn load(object: usize, index: usize) -> usize {
    // SAFETY: The tests pass only mapped objects and indexes within them.
    unsafe { (object as *const usize).add(index).read() }
}

pub struct Heap {
    pub collector: Arc<Collector>,
    pub allocator: Allocator,
}

impl Heap {
    pub fn new() -> Self {
        Self::with_stress(0)
    }

    pub fn with_stress(period: u64) -> Self {
        let collector =
            Collector::new(Config { tagging: TAGGING, stress: NonZeroU64::new(period), ..Config::default() });
        Self { allocator: Allocator::new(collector.clone()), collector }
    }

    pub fn allocate(&mut self, format: Format, bytes: usize) -> usize {
        self.allocator.allocate(format, bytes).expect("memory is available").as_ptr() as usize
    }

    pub fn collect_with(&mut self, depth: Depth, client: impl FnOnce(&mut Marker)) {
        // SAFETY: This is the only allocator in use, and the tests use only what they keep reachable.
        unsafe { self.collector.collect(&mut [&mut self.allocator], depth, client) }
    }

    pub fn collect(&mut self, roots: &[usize]) {
        self.collect_with(Depth::Ordinary, |marker| roots.iter().for_each(|&root| marker.mark_address(root)));
    }

    pub fn is_live(&self, address: usize) -> bool {
        self.collector.extent(address).is_some()
    }
}
