//! A collector with one allocator, whose objects are plain addresses.

#![allow(dead_code, reason = "each test program uses a part of this")]

use std::num::NonZeroU64;
use std::process::{Command, Output};
use std::sync::Arc;
use std::{env, fs, thread};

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

/// Stores a reference in an object that may be old.
pub fn link(object: usize, index: usize, target: usize) {
    // SAFETY: The tests pass only live objects and indexes within them.
    unsafe { esh_gc::write_barrier(object, object + index * 8) };
    store(object, index, tagged(target));
}

/// Reads a word of a live object.
pub fn load(object: usize, index: usize) -> usize {
    // SAFETY: The tests pass only mapped objects and indexes within them.
    unsafe { (object as *const usize).add(index).read() }
}

/// A figure of the process's, in the unit that the system gives it in.
pub fn status(field: &str) -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}

/// Runs the current test again in a process of its own and gives the outcome, or in that process runs `body`.
pub fn run_alone(body: impl FnOnce()) -> Option<Output> {
    const FLAG: &str = "ESH_TEST_IS_ALONE";
    if env::var_os(FLAG).is_some() {
        body();
        return None;
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", "--nocapture", thread::current().name().unwrap()]).env(FLAG, "1");
    Some(command.output().unwrap())
}

/// For a test that looks at the whole process, or changes it.
pub fn pass_alone(body: impl FnOnce()) {
    if let Some(Output { status, stdout, stderr }) = run_alone(body) {
        let has_passed = status.success() && String::from_utf8_lossy(&stdout).contains(" 1 passed");
        assert!(has_passed, "{status}: {}", String::from_utf8_lossy(&stderr));
    }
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
        Self::with(Config { stress: NonZeroU64::new(period), ..Config::default() })
    }

    pub fn generational() -> Self {
        Self::with(Config { generational: true, ..Config::default() })
    }

    pub fn with(config: Config) -> Self {
        Self::sharing(Collector::new(Config { tagging: TAGGING, ..config }))
    }

    pub fn sharing(collector: Arc<Collector>) -> Self {
        Self { allocator: Allocator::new(collector.clone()), collector }
    }

    pub fn allocate(&mut self, format: Format, bytes: usize) -> usize {
        self.allocator.allocate(format, bytes).expect("memory is available").as_ptr() as usize
    }

    pub fn collect_with(&mut self, depth: Depth, client: impl FnOnce(&mut Marker)) {
        // SAFETY: This is the only allocator in use, and the tests use only what they keep reachable.
        unsafe { self.collector.collect(&mut [&mut self.allocator], depth, client) }
    }

    pub fn collect_at(&mut self, depth: Depth, roots: &[usize]) {
        self.collect_with(depth, |marker| roots.iter().for_each(|&root| marker.mark_address(root)));
    }

    pub fn collect(&mut self, roots: &[usize]) {
        self.collect_at(Depth::Ordinary, roots);
    }

    /// What a client does at a safe point.
    pub fn poll(&mut self, roots: &[usize]) {
        if self.collector.wants_collection() {
            self.collect_at(self.collector.due_depth(), roots);
        }
    }

    pub fn pair(&mut self, first: usize, second: usize) -> usize {
        let pair = self.allocate(Format::Tagged, 16);
        store(pair, 0, tagged(first));
        store(pair, 1, tagged(second));
        pair
    }

    /// A tree of pairs that takes 16 bytes less than `bytes`, a power of two.
    pub fn tree(&mut self, bytes: usize) -> usize {
        let [left, right] = [(); 2].map(|()| if bytes > 32 { self.tree(bytes / 2) } else { 0 });
        self.pair(left, right)
    }

    pub fn is_live(&self, address: usize) -> bool {
        self.collector.extent(address).is_some()
    }
}
