//! Several heaps in one collector, and many collectors in one process.

mod support;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use esh_gc::{Config, Format, HeapId, Tracing};
use support::{Heap, MEGABYTE, load, run_alone, store, tagged};

fn allocate_in(heap: &mut Heap, id: HeapId, bytes: usize) -> usize {
    heap.allocator.allocate_in(id, bytes).unwrap().as_ptr() as usize
}

#[test]
fn a_cycle_through_heaps_of_every_sort_lives_and_dies_as_one() {
    let mut heap = Heap::new();
    let ids = [
        Tracing::Format(Format::Conservative),
        Tracing::Format(Format::Tagged),
        Tracing::Records { word_count: 2, references: 0b10 },
        Tracing::Function(Box::new(|cell, visit| visit(load(cell.start, 0).swap_bytes()))),
        Tracing::Format(Format::PointerFree),
    ]
    .map(|tracing| heap.collector.add_heap(tracing).unwrap());
    let objects = ids.map(|id| allocate_in(&mut heap, id, 40));
    let [conservative, precise, records, custom, data] = objects;
    let ignored = heap.pair(0, 0);
    store(conservative, 4, precise);
    store(precise, 4, tagged(records));
    store(records, 1, data);
    store(records, 3, custom);
    store(custom, 0, conservative.swap_bytes());
    objects[1..].iter().for_each(|&object| store(object, 2, ignored));

    heap.collect(&[custom]);
    assert_eq!(objects.map(|object| heap.collector.heap_of(object + 8)), ids.map(Some));
    assert_eq!(ids.map(|id| heap.collector.live_bytes_in(id)), [48; 5]);
    assert!(!heap.is_live(ignored));
    heap.collect(&[data]);
    assert_eq!(ids.map(|id| heap.collector.live_bytes_in(id)), [0, 0, 0, 0, 48]);
}

#[test]
fn a_verifying_collector_stops_when_marking_has_missed_an_object() {
    let collect = || {
        let mut heap = Heap::with(Config { verifies: true, ..Config::default() });
        let (hidden, has_run) = (heap.pair(0, 0), AtomicBool::new(false));
        let fickle = Tracing::Function(Box::new(move |_, visit| {
            visit(hidden * usize::from(has_run.swap(true, Relaxed)))
        }));
        let id = heap.collector.add_heap(fickle).unwrap();
        let holder = allocate_in(&mut heap, id, 16);
        heap.collect(&[holder]);
    };
    let output = run_alone(collect).expect("the collection aborts");
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("refers to the unmarked 0x"));
}

#[test]
fn heaps_share_free_memory() {
    let mut heap = Heap::new();
    for _ in 0..100 {
        let id = heap.collector.add_heap(Tracing::Records { word_count: 64, references: u64::MAX }).unwrap();
        (0..1000).for_each(|_| store(allocate_in(&mut heap, id, 1024), 0, 1));
        heap.collect(&[]);
    }
    assert!(heap.collector.statistics().heap_bytes as usize <= MEGABYTE);
}

#[test]
fn heaps_can_be_added_up_to_the_stated_number() {
    let mut heap = Heap::new();
    let ids: Vec<_> = (0..).map_while(|_| heap.collector.add_heap(Tracing::Format(Format::Tagged))).collect();
    assert_eq!(ids.len() + 3, 65_536);
    let object = allocate_in(&mut heap, ids[ids.len() - 1], 16);
    heap.collect(&[object]);
    assert_eq!(heap.collector.heap_of(object), ids.last().copied());
}

#[test]
#[should_panic = "the heap belongs to another collector"]
fn a_heap_of_another_collector_is_refused() {
    allocate_in(&mut Heap::new(), Heap::new().collector.heap(Format::Tagged), 16);
}

#[test]
#[should_panic = "a record has 1 to 64 words, not 65"]
fn a_record_that_is_too_long_is_refused() {
    Heap::new().collector.add_heap(Tracing::Records { word_count: 65, references: 1 });
}

#[test]
fn thousands_of_collectors_work_side_by_side() {
    let work = || {
        let mut heaps: Vec<_> = (0..500).map(|_| (Heap::generational(), 0)).collect();
        for round in 1..=3 {
            for (heap, list) in &mut heaps {
                heap.tree(1024);
                *list = heap.pair(0, *list);
                heap.collect_at(heap.collector.due_depth(), &[*list]);
                assert_eq!(heap.collector.statistics().live_bytes, round * 16);
            }
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
}
