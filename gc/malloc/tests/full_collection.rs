//! Full collections, which need a process with one thread and so run without the usual harness.

use std::ffi::CString;
use std::hint::black_box;
use std::process::Command;
use std::sync::{Arc, Barrier};
use std::{mem, thread};

use esh_gc::{Allocator, Collector, Config, Depth, Format, Marker};
use libtest_mimic::{Arguments, Trial};

#[global_allocator]
static ALLOCATOR: esh_malloc::Unscanned = esh_malloc::Unscanned;

const MEGABYTE: usize = 1 << 20;

const PLACES: [&str; 7] = [
    "keep_in_static",
    "keep_in_thread_local",
    "keep_in_key",
    "keep_as_handler",
    "keep_in_small_block",
    "keep_in_large_block",
    "keep_in_huge_block",
];

struct Heap {
    collector: Arc<Collector>,
    allocator: Allocator,
}

impl Heap {
    fn new() -> Self {
        let collector = Collector::new(Config::default());
        Self { allocator: Allocator::new(collector.clone()), collector }
    }

    fn handed_over(&mut self, bytes: usize) -> usize {
        let object = self.allocator.allocate(Format::Conservative, bytes).unwrap().as_ptr() as usize;
        self.collector.hand_over(object);
        object
    }

    fn collect(&mut self, depth: Depth, client: impl FnOnce(&mut Marker)) {
        // SAFETY: This is the only allocator, and the tests never read an object.
        unsafe { self.collector.collect(&mut [&mut self.allocator], depth, client) }
    }

    fn survives(&mut self, object: usize, depth: Depth) -> bool {
        self.collect(depth, |marker| assert_eq!(marker.depth(), depth));
        self.collector.extent(object).is_some()
    }
}

/// Builds and loads `keeper.c`. Each function keeps the pointer that it is given, until it is given null.
fn keepers(tls_model: &str) -> [(&'static str, extern "C" fn(usize)); PLACES.len()] {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("libkeeper.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/keeper.c");
    let flags = ["-shared", "-fPIC", "-pthread", &format!("-ftls-model={tls_model}"), source, "-o"];
    assert!(Command::new("cc").args(flags).arg(&path).status().unwrap().success());

    let path = CString::new(path.into_os_string().into_encoded_bytes()).unwrap();
    // SAFETY: The library has no initializers.
    let library = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) };
    assert!(!library.is_null());
    PLACES.map(|place| {
        let name = CString::new(place).unwrap();
        // SAFETY: Each of these takes one pointer, and the library stays loaded.
        let keep: Option<extern "C" fn(usize)> =
            unsafe { mem::transmute(libc::dlsym(library, name.as_ptr())) };
        (place, keep.unwrap())
    })
}

fn an_object_lives_exactly_as_long_as_c_keeps_it() {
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

fn watched_addresses_are_found_wherever_c_keeps_them() {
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

fn rust_allocations_are_not_roots() {
    let mut heap = Heap::new();
    let objects = black_box(vec![heap.handed_over(16), heap.handed_over(100_000)]);
    assert!(!heap.survives(objects[0], Depth::Full));
    let statistics = heap.collector.statistics();
    assert_eq!((statistics.live_bytes, statistics.full_collections), (0, 1));
}

fn handed_over_garbage_stays_bounded_beside_a_large_c_heap() {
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

fn another_thread_makes_the_collection_ordinary() {
    let mut heap = Heap::new();
    let object = heap.handed_over(16);
    let (barrier, mut depth) = (Barrier::new(2), Depth::Full);
    thread::scope(|scope| {
        scope.spawn(|| barrier.wait());
        heap.collect(Depth::Full, |marker| depth = marker.depth());
        barrier.wait();
    });
    assert!(depth == Depth::Ordinary && heap.collector.extent(object).is_some());

    // The kernel counts a thread for a moment after it has finished.
    while std::fs::read_dir("/proc/self/task").unwrap().count() > 1 {
        thread::yield_now();
    }
    assert!(!heap.survives(object, Depth::Full));
}

macro_rules! trials {
    ($($test:ident),* $(,)?) => {
        vec![$(Trial::test(stringify!($test), || {
            $test();
            Ok(())
        })),*]
    };
}

fn main() {
    let trials = trials![
        an_object_lives_exactly_as_long_as_c_keeps_it,
        watched_addresses_are_found_wherever_c_keeps_them,
        rust_allocations_are_not_roots,
        handed_over_garbage_stays_bounded_beside_a_large_c_heap,
        another_thread_makes_the_collection_ordinary,
    ];
    libtest_mimic::run(&Arguments { test_threads: Some(1), ..Arguments::from_args() }, trials).exit();
}
