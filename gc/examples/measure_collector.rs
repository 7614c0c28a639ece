//! Prints the collector's basic costs: `cargo run --release -p esh-gc --example measure_collector`.

use std::fs;
use std::hint::black_box;
use std::num::NonZeroUsize;
use std::time::Instant;

use esh_gc::{Allocator, Collector, Config, Depth, Format, Marker, Tagging};

const TAGGING: Tagging = Tagging { mask: 3, tag: 2, shift: 16 };

const GARBAGE_PAIRS: usize = (4 << 30) / 16;

fn report(name: &str, count: usize, work: impl FnOnce()) {
    let started = Instant::now();
    work();
    println!("{name:<56}{:>10.2} ns", started.elapsed().as_secs_f64() * 1e9 / count as f64);
}

fn collect(allocator: &mut Allocator, depth: Depth, root: usize) {
    let collector = allocator.collector().clone();
    // SAFETY: This is the only allocator, and only what `root` reaches is used afterwards.
    unsafe { collector.collect(&mut [allocator], depth, |marker| marker.mark_word(root)) };
}

#[inline]
fn pair(allocator: &mut Allocator, words: [usize; 2]) -> usize {
    let cell = allocator.allocate(Format::Tagged, size_of_val(&words)).expect("memory is available");
    // SAFETY: The cell has room for the words.
    unsafe { cell.cast().write(words) };
    (cell.as_ptr() as usize) << TAGGING.shift | TAGGING.tag
}

fn churn(allocator: &mut Allocator, root: usize) {
    let collector = allocator.collector().clone();
    for index in 0..GARBAGE_PAIRS {
        pair(allocator, [index << 2, 0]);
        if collector.wants_collection() {
            collect(allocator, collector.due_depth(), root);
        }
    }
}

/// Joins neighbouring words in pairs until a single tree remains.
fn tree(allocator: &mut Allocator, mut level: Vec<usize>, mut arrange: impl FnMut(&mut [usize])) -> usize {
    while level.len() > 1 {
        arrange(&mut level);
        level = level.chunks(2).map(|children| pair(allocator, [children[0], children[1]])).collect();
    }
    level[0]
}

fn main() {
    const LIVE_PAIRS: usize = 1 << 22;
    const REPEATS: usize = 10_000;

    let config = Config { tagging: TAGGING, markers: NonZeroUsize::new(1), ..Config::default() };
    report("create and drop a collector", REPEATS, || {
        (0..REPEATS).for_each(|_| drop(black_box(Allocator::new(Collector::new(config)))));
    });

    let plain = &mut Allocator::new(Collector::new(config));
    report("allocate a short-lived pair without generations", GARBAGE_PAIRS, || churn(plain, 0));
    let collector = Collector::new(Config { generational: true, ..config });
    let allocator = &mut Allocator::new(collector.clone());
    report("allocate a short-lived pair with generations", GARBAGE_PAIRS, || churn(allocator, 0));
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().filter(|line| line.starts_with("VmHWM")).for_each(|line| println!("{line}"));

    let list = (0..1000).fold(0, |rest, _| pair(allocator, [0, rest]));
    report("collect a heap of 1,000 pairs", REPEATS, || {
        (0..REPEATS).for_each(|_| collect(allocator, Depth::Ordinary, list))
    });
    let list = (0..LIVE_PAIRS).fold(0, |rest, _| pair(allocator, [0, rest]));
    report("mark a pair in a list", LIVE_PAIRS, || collect(allocator, Depth::Ordinary, list));
    report("run a minor collection beside that list of 64 MB", REPEATS, || {
        (0..REPEATS).for_each(|_| collect(allocator, Depth::Minor, list));
    });
    report("allocate a short-lived pair beside it, with generations", GARBAGE_PAIRS, || {
        churn(allocator, list)
    });
    let plain_list = (0..LIVE_PAIRS).fold(0, |rest, _| pair(plain, [0, rest]));
    report("allocate a short-lived pair beside it, without", GARBAGE_PAIRS, || churn(plain, plain_list));
    report("finish marking when there is nothing to do", LIVE_PAIRS, || {
        let finish = |marker: &mut Marker| (0..LIVE_PAIRS).for_each(|_| black_box(&mut *marker).finish());
        // SAFETY: This is the only allocator, and no object is used afterwards.
        unsafe { collector.collect(&mut [allocator], Depth::Minor, finish) };
    });
    let root = tree(allocator, vec![0; LIVE_PAIRS], |_| {});
    report("mark a pair in an orderly tree", LIVE_PAIRS, || collect(allocator, Depth::Ordinary, root));
    let root = tree(allocator, vec![0; LIVE_PAIRS], fastrand::shuffle);
    report("mark a pair in a shuffled tree", LIVE_PAIRS, || collect(allocator, Depth::Ordinary, root));
    report("hand over an object", LIVE_PAIRS, || {
        (0..LIVE_PAIRS).for_each(|_| collector.hand_over(black_box(root >> TAGGING.shift)));
    });
}
