//! Minor collections, the barrier that they rely on, and when they are due.

mod support;

use std::num::NonZeroU64;
use std::os::unix::process::ExitStatusExt;

use esh_gc::{BARRIER_ALIGNMENT, CARD_DIRTY, CARD_SHIFT, Config, Depth, Format, Statistics, Violation};
use support::{Heap, MEGABYTE, link, run_alone, store, tagged};

fn scanned_by_minor(heap: &mut Heap) -> usize {
    let before = heap.collector.statistics().scanned_bytes;
    heap.collect_at(Depth::Minor, &[]);
    (heap.collector.statistics().scanned_bytes - before) as usize
}

#[test]
fn a_minor_collection_frees_only_young_objects() {
    let mut heap = Heap::generational();
    let old = heap.pair(0, 0);
    heap.collect_at(Depth::Minor, &[old]);
    let [young, rooted, given] = [(); 3].map(|()| heap.pair(old, 0));
    heap.collector.hand_over(given);
    heap.collect_with(Depth::Minor, |marker| {
        marker.mark_address(rooted);
        marker.finish();
        assert_eq!(
            [old, young, rooted, given].map(|object| marker.is_marked(object)),
            [true, false, true, true]
        );
    });
    heap.collect_at(Depth::Minor, &[]);
    assert_eq!([old, young, rooted].map(|object| heap.is_live(object)), [true, false, true]);
    heap.collect(&[]);
    assert_eq!([old, rooted, given].map(|object| heap.is_live(object)), [true, false, true]);
}

#[test]
fn without_generations_no_collection_is_minor() {
    let mut heap = Heap::new();
    assert_ne!(heap.collector.due_depth(), Depth::Minor);
    heap.collect_with(Depth::Minor, |marker| assert_eq!(marker.depth(), Depth::Ordinary));
}

#[test]
fn the_published_formula_is_a_barrier_for_any_size_and_alignment() {
    let mut heap = Heap::generational();
    for bytes in [16, 48, 5000, 32_768, 100_000, 4 * MEGABYTE, 9 * MEGABYTE + 16] {
        for alignment in [16, MEGABYTE, 16 * MEGABYTE] {
            let old =
                heap.allocator.allocate_aligned(Format::Tagged, bytes, alignment).unwrap().as_ptr() as usize;
            heap.collect(&[old]);
            for slot in [old, old + bytes / 16 * 8, old + bytes - 8] {
                let young = heap.pair(0, 0);
                store(slot, 0, tagged(young));
                let base = (old + 15) & !(BARRIER_ALIGNMENT - 1);
                // SAFETY: This is the address of the slot's card.
                unsafe { ((base - 1 - ((slot - base) >> CARD_SHIFT)) as *mut u8).write(CARD_DIRTY) };
                heap.collect_at(Depth::Minor, &[]);
                assert!(heap.is_live(young), "{bytes} bytes at a multiple of {alignment}");
            }
        }
    }
}

#[test]
fn stores_into_a_huge_vector_cost_only_their_cards() {
    const CARD_BYTES: usize = 1 << CARD_SHIFT;
    let mut heap = Heap::generational();
    let vector = heap.allocate(Format::Tagged, 100 * MEGABYTE);
    heap.collect(&[vector]);
    for index in [0, 5 * MEGABYTE, 100 * MEGABYTE / 8 - 1] {
        let young = heap.pair(0, 0);
        link(vector, index, young);
    }
    assert_eq!(scanned_by_minor(&mut heap), 3 * (CARD_BYTES + 16));

    let slots = vector + 50 * MEGABYTE - 8..vector + 50 * MEGABYTE + CARD_BYTES + 8;
    slots.clone().step_by(8).for_each(|slot| store(slot, 0, tagged(heap.pair(0, 0))));
    // SAFETY: The slots are in the vector.
    unsafe {
        esh_gc::write_barrier_range(vector, slots.clone());
        esh_gc::write_barrier_range(vector, vector..vector);
    }
    assert_eq!(scanned_by_minor(&mut heap), 3 * CARD_BYTES + slots.len() * 2);
    assert_eq!(scanned_by_minor(&mut heap), 0);
}

#[test]
fn old_conservative_objects_need_no_barrier() {
    let mut heap = Heap::generational();
    for bytes in [24, 6 * MEGABYTE] {
        let old = heap.allocate(Format::Conservative, bytes);
        heap.collect(&[old]);
        let young = heap.pair(0, 0);
        store(old, bytes / 8 - 1, young);
        heap.collect_at(Depth::Minor, &[]);
        assert!(heap.is_live(young));
    }
}

/// Makes a young object that only an old one refers to, without a barrier.
fn miss_a_barrier(heap: &mut Heap) -> (usize, usize) {
    let old = heap.pair(0, 0);
    heap.collect(&[old]);
    let young = heap.pair(0, 0);
    store(old, 1, tagged(young));
    (old, young)
}

#[test]
fn the_verifier_finds_a_missed_barrier() {
    let mut heap = Heap::generational();
    let (object, target) = miss_a_barrier(&mut heap);
    // SAFETY: There is no other thread.
    let verify = || unsafe { heap.collector.verify() };
    assert_eq!(verify(), Err(Violation::MissedBarrier { object, slot: object + 8, target }));
    link(object, 1, target);
    assert_eq!(verify(), Ok(()));
}

#[test]
fn a_verifying_collector_stops_at_a_missed_barrier() {
    let collect = || {
        let mut heap = Heap::with(Config { generational: true, verifies: true, ..Config::default() });
        miss_a_barrier(&mut heap);
        heap.collect(&[]);
    };
    let output = run_alone(collect).expect("the collection aborts");
    assert_eq!(output.status.signal(), Some(libc::SIGABRT));
    assert!(String::from_utf8_lossy(&output.stderr).contains("missed barrier: word 1 of the old object 0x"));
}

#[test]
fn a_dangling_word_is_not_taken_for_a_missed_barrier() {
    let mut heap = Heap::with(Config { generational: true, verifies: true, ..Config::default() });
    let [old, dead] = [(); 2].map(|()| heap.pair(0, 0));
    heap.collect(&[old]);
    link(old, 0, dead);
    heap.collect(&[old]);
    assert_eq!(heap.pair(0, 0), dead);
    // SAFETY: There is no other thread.
    assert_eq!(unsafe { heap.collector.verify() }, Ok(()));
}

#[test]
fn stress_asks_for_every_depth() {
    let mut heap = Heap::with(Config { generational: true, stress: NonZeroU64::new(1), ..Config::default() });
    let next_depth = |_| {
        let depth = heap.collector.due_depth();
        heap.collect_at(depth, &[]);
        depth
    };
    let depths: Vec<_> = (0..32).map(next_depth).collect();
    let count = |wanted| depths.iter().filter(|&&depth| depth == wanted).count();
    assert_eq!([Depth::Minor, Depth::Ordinary, Depth::Full].map(count), [24, 6, 2]);
}

/// Allocates 256 MB in objects of 1 KB beside a live one of `format` and 16 MB, into which `keep` may store
/// them. Gives the counters, and the largest that the heap has been.
fn churn(generational: bool, format: Format, keep: impl Fn(usize, usize, usize)) -> (Statistics, u64) {
    let mut heap = Heap::with(Config { generational, ..Config::default() });
    let (kept, mut peak_bytes) = (heap.allocate(format, 16 * MEGABYTE), 0);
    for step in 0..256 << 10 {
        let object = heap.allocate(Format::Tagged, 1024);
        keep(kept, step, object);
        if heap.collector.wants_collection() {
            peak_bytes = heap.collector.statistics().heap_bytes.max(peak_bytes);
            heap.poll(&[kept]);
        }
    }
    (heap.collector.statistics(), peak_bytes)
}

#[test]
fn generations_save_both_work_and_memory_when_objects_die_young() {
    let [(plain, plain_peak), (generational, peak)] =
        [false, true].map(|generational| churn(generational, Format::Tagged, |_, _, _| {}));
    assert!(generational.scanned_bytes < plain.scanned_bytes / 4, "{generational:?} {plain:?}");
    assert!(peak <= plain_peak, "{peak} {plain_peak}");
}

#[test]
fn generations_cost_little_when_minor_collections_cannot_pay() {
    let enqueue = |queue, step: usize, object| link(queue, step % (32 << 10), object);
    let queue = [false, true].map(|generational| churn(generational, Format::Tagged, enqueue));
    let unseen = [false, true].map(|generational| churn(generational, Format::Conservative, |_, _, _| {}));
    for [(plain, plain_peak), (generational, peak)] in [queue, unseen] {
        assert!(generational.scanned_bytes < plain.scanned_bytes / 4 * 5, "{generational:?} {plain:?}");
        assert!(peak < plain_peak / 4 * 5, "{peak} {plain_peak}");
    }
}

#[test]
fn old_garbage_is_freed_even_if_nothing_more_is_promoted() {
    let mut heap = Heap::generational();
    let old = heap.allocate(Format::PointerFree, 8 * MEGABYTE);
    heap.collect(&[old]);
    // That is sixteen times the headroom, and some.
    for _ in 0..420 {
        heap.allocate(Format::PointerFree, MEGABYTE);
        heap.poll(&[]);
    }
    assert_eq!(heap.collector.statistics().live_bytes, 0);
}

#[test]
fn external_memory_brings_on_major_collections() {
    let mut heap = Heap::generational();
    for _ in 0..20 {
        let owner = heap.pair(0, 0);
        heap.collector.note_external(10 * MEGABYTE);
        heap.poll(&[owner]);
        assert!(heap.collector.statistics().live_bytes <= 2 * 16);
    }
}
