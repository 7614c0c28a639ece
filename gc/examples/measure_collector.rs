//! Prints the collector's basic costs: `cargo run --release -p esh-gc --example measure_collector`.

use std::fs;
use std::hint::black_box;
use std::time::Instant;

use esh_gc::{Allocator, Collector, Config, Depth, Format, Tagging};

const TAGGING: Tagging = Tagging { mask: 3, tag: 2, shift: 16 };

fn report(name: &str, count: usize, work: impl FnOnce()) {
    let started = Instant::now();
    work();
    println!("{name:<44}{:>10.2} ns", started.elapsed().as_secs_f64() * 1e9 / count as f64);
}

fn collect(allocator: &mut Allocator, root: usize) {
    let collector = allocator.collector().clone();
    // SAFETY: This is the only allocator, and only what `root` reaches is used afterwards.
    unsafe { collector.collect(&mut [allocator], Depth::Ordinary, |marker| marker.mark_word(root)) };
}

#[inline]
fn pair(allocator: &mut Allocator, words: [usize; 2]) -> usize {
    let cell = allocator.allocate(Format::Tagged, size_of_val(&words)).expect("memory is available");
    // SAFETY: The cell has room for the words.
    unsafe { cell.cast().write(words) };
    (cell.as_ptr() as usize) << TAGGING.shift | TAGGING.tag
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
    const GARBAGE_PAIRS: usize = (10 << 30) / 16;
    const LIVE_PAIRS: usize = 1 << 22;
    const REPEATS: usize = 10_000;

    let config = Config { tagging: TAGGING, ..Config::default() };
    report("create and drop a collector", REPEATS, || {
        (0..REPEATS).for_each(|_| drop(black_box(Allocator::new(Collector::new(config)))));
    });

    let collector = Collector::new(config);
    let allocator = &mut Allocator::new(collector.clone());
    report("allocate a short-lived pair, 10 GB in all", GARBAGE_PAIRS, || {
        for index in 0..GARBAGE_PAIRS {
            pair(allocator, [index << 2, 0]);
            if collector.wants_collection() {
                collect(allocator, 0);
            }
        }
    });
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().filter(|line| line.starts_with("VmHWM")).for_each(|line| println!("{line}"));

    let list = (0..1000).fold(0, |rest, _| pair(allocator, [0, rest]));
    report("collect a heap of 1,000 pairs", REPEATS, || (0..REPEATS).for_each(|_| collect(allocator, list)));
    let list = (0..LIVE_PAIRS).fold(0, |rest, _| pair(allocator, [0, rest]));
    report("mark a pair in a list", LIVE_PAIRS, || collect(allocator, list));
    let root = tree(allocator, vec![0; LIVE_PAIRS], |_| {});
    report("mark a pair in an orderly tree", LIVE_PAIRS, || collect(allocator, root));
    let root = tree(allocator, vec![0; LIVE_PAIRS], fastrand::shuffle);
    report("mark a pair in a shuffled tree", LIVE_PAIRS, || collect(allocator, root));
    report("hand over an object", LIVE_PAIRS, || {
        (0..LIVE_PAIRS).for_each(|_| collector.hand_over(black_box(root >> TAGGING.shift)));
    });
}
