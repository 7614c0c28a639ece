//! The places in C's memory that keep an object alive.

use std::hint::black_box;

use esh_gc::Depth;

use crate::support::{Heap, Library};

const MEGABYTE: usize = 1 << 20;

const PLACES: [&str; 10] = [
    "keep_in_static",
    "keep_in_thread_local",
    "keep_in_key",
    "keep_as_handler",
    "keep_in_small_block",
    "keep_in_large_block",
    "keep_in_huge_block",
    "keep_beside_guard_in_small_block",
    "keep_beside_guard_in_large_block",
    "keep_beside_guard_in_static",
];

/// Each function of `keeper.c` keeps the pointer that it is given, until it is given null.
fn keepers(tls_model: &str) -> [(&'static str, extern "C" fn(usize)); PLACES.len()] {
    let library = Library::new("keeper.c", tls_model);
    PLACES.map(|place| (place, library.function(place)))
}

pub fn an_object_lives_exactly_as_long_as_c_keeps_it() {
    let mut heap = Heap::new();
    for (place, keep) in ["global-dynamic", "initial-exec"].into_iter().flat_map(keepers) {
        let object = heap.handed_over(40);
        keep(object + 40);
        assert!(heap.survives(object, Depth::Full), "{place}");
        keep(0);
        assert!(heap.survives(object, Depth::Ordinary), "{place}");
        assert!(!heap.survives(object, Depth::Full), "{place}");
    }
}

pub fn watched_addresses_are_found_wherever_c_keeps_them() {
    const WATCHED: usize = 0x7654_3210_f000;
    let mut heap = Heap::new();
    for (place, keep) in keepers("global-dynamic") {
        for (pointer, expected) in [(WATCHED + 32, vec![WATCHED + 32]), (0, vec![])] {
            keep(pointer);
            heap.collect(Depth::Full, |marker| {
                marker.watch(WATCHED..WATCHED + 64);
                marker.finish();
                assert_eq!(marker.take_watched(), expected, "{place}");
            });
        }
    }
}

pub fn rust_allocations_are_not_roots() {
    let mut heap = Heap::new();
    let objects = black_box(vec![heap.handed_over(16), heap.handed_over(100_000)]);
    assert!(!heap.survives(objects[0], Depth::Full));
    let statistics = heap.collector.statistics();
    assert_eq!((statistics.live_bytes, statistics.full_collections), (0, 1));
}

pub fn handed_over_garbage_stays_bounded_beside_a_large_c_heap() {
    let mut heap = Heap::new();
    // SAFETY: `malloc` has no preconditions.
    let block = black_box(unsafe { libc::malloc(64 * MEGABYTE) });
    for _ in 0..2000 {
        heap.handed_over(100_000);
        if heap.collector.wants_collection() {
            heap.collect(heap.collector.due_depth(), |_| {});
            assert!(heap.collector.statistics().live_bytes as usize <= 80 * MEGABYTE);
        }
    }
    let statistics = heap.collector.statistics();
    assert!(statistics.malloc_bytes as usize >= 64 * MEGABYTE);
    assert!((1..=statistics.collections / 3).contains(&statistics.full_collections), "{statistics:?}");
    // SAFETY: The block is live.
    unsafe { libc::free(block) };
}
