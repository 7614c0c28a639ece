//! The programs that are measured, written once for any collector. Their only roots are on the stack.

use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;

#[derive(Clone, Copy, Default)]
pub struct Pauses {
    pub count: u32,
    pub total: Duration,
    pub longest: Duration,
}

impl Pauses {
    pub const NONE: Self = Self { count: 0, total: Duration::ZERO, longest: Duration::ZERO };

    pub fn with(self, pause: Duration) -> Self {
        Self { count: self.count + 1, total: self.total + pause, longest: self.longest.max(pause) }
    }
}

/// A collector under test.
pub trait Subject: Sync {
    type Mutator<'subject>: Mutator
    where
        Self: 'subject;

    /// Runs `body` with this thread attached.
    fn attach<'subject>(&'subject self, body: impl FnOnce(&mut Self::Mutator<'subject>) -> usize) -> usize;
    fn pauses(&self) -> Pauses;
}

/// One thread's use of a collector. Any allocation may collect.
pub trait Mutator {
    fn allocate(&mut self, bytes: usize) -> *mut usize;
    fn allocate_pointer_free(&mut self, bytes: usize) -> *mut usize;
    /// Must precede a store of a reference into an object that is not the newest.
    fn barrier(&mut self, object: *mut usize, slot: *mut usize);
    fn collect(&mut self);
}

#[derive(Clone, Copy, PartialEq)]
pub enum Workload {
    Trees,
    Mixed,
    Threads,
    Marking,
}

pub const WORKLOADS: [Workload; 4] = [Workload::Trees, Workload::Mixed, Workload::Threads, Workload::Marking];

impl Workload {
    pub fn name(self) -> &'static str {
        ["trees", "mixed", "threads", "marking"][self as usize]
    }

    pub fn summary(self) -> &'static str {
        match self {
            Self::Trees => "1 GB of short-lived trees beside one of 32 MB",
            Self::Mixed => "6 million objects of 16 bytes to 64 KB, one in 16 kept in a table",
            Self::Threads => "two threads, each with 512 MB of short-lived trees beside one of 16 MB",
            Self::Marking => "one collection of a tree of 512 MB",
        }
    }

    pub fn heap_bytes(self) -> usize {
        if self == Self::Marking { 1 << 30 } else { 128 << 20 }
    }

    /// Gives a checksum, and the time that counts if that is not the whole run's.
    pub fn run(self, subject: &impl Subject) -> (usize, Option<Duration>) {
        let mut timed = None;
        let result = match self {
            Self::Trees => subject.attach(|mutator| trees(mutator, 20)),
            Self::Mixed => subject.attach(mixed),
            Self::Threads => thread::scope(|scope| {
                let threads = [(); 2].map(|()| scope.spawn(|| subject.attach(|mutator| trees(mutator, 19))));
                threads.into_iter().map(|thread| thread.join().unwrap()).sum()
            }),
            Self::Marking => subject.attach(|mutator| {
                let tree = build(mutator, 24);
                let collect = |_| {
                    let started = Instant::now();
                    mutator.collect();
                    started.elapsed()
                };
                timed = (0..4).map(collect).min();
                count(tree)
            }),
        };
        (result, timed)
    }
}

/// Three words, which take 32 bytes in every subject.
struct Node {
    children: [*const Node; 2],
    weight: usize,
}

fn build(mutator: &mut impl Mutator, height: u32) -> *const Node {
    let children = [(); 2].map(|()| if height > 1 { build(mutator, height - 1) } else { std::ptr::null() });
    let node = mutator.allocate(size_of::<Node>()).cast::<Node>();
    // SAFETY: The object is new, and large enough.
    unsafe { node.write(Node { children, weight: 1 }) };
    node
}

fn count(tree: *const Node) -> usize {
    // SAFETY: The caller's stack keeps the tree alive.
    unsafe { tree.as_ref() }.map_or(0, |node| node.weight + count(node.children[0]) + count(node.children[1]))
}

/// Builds trees of each of four heights, eight times the size of the long-lived one in all for each.
fn trees(mutator: &mut impl Mutator, kept_height: u32) -> usize {
    let kept = build(mutator, kept_height);
    let mut total = 0;
    for height in [4, 8, 12, 16] {
        total += (0..8 << (kept_height - height)).map(|_| count(build(mutator, height))).sum::<usize>();
    }
    total + count(black_box(kept))
}

/// Most objects are small, and half hold no pointers. Each of the others refers to a new one of those.
fn mixed(mutator: &mut impl Mutator) -> usize {
    const SLOTS: usize = 100_000;
    const SIZE_COUNT: usize = 1 << 16;
    let mut random = Rng::with_seed(1);
    let size = |_| match random.u32(..4096) {
        0 => random.usize(16..1 << 16),
        1..100 => random.usize(16..2048),
        100..1000 => random.usize(16..256),
        _ => random.usize(16..80),
    };
    // Drawing sizes as they are needed would take about as long as allocating.
    let sizes: Vec<_> = (0..SIZE_COUNT).map(size).collect();
    let table = mutator.allocate(SLOTS * size_of::<usize>());
    // SAFETY: Every object has at least two words, and those that are read are reachable from the table.
    unsafe {
        for step in 0..3_000_000 {
            let data = mutator.allocate_pointer_free(sizes[2 * step % SIZE_COUNT]);
            data.write(step);
            let holder = mutator.allocate(sizes[(2 * step + 1) % SIZE_COUNT]);
            holder.write(data as usize);
            if step % 16 == 0 {
                let slot = table.add(random.usize(..SLOTS));
                mutator.barrier(table, slot);
                slot.write(holder as usize);
            }
        }
        (0..SLOTS).filter_map(|index| (table.add(index).read() as *const &usize).as_ref()).copied().sum()
    }
}
