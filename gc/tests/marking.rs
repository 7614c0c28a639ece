//! What keeps an object alive, and what does not.

mod support;

use std::hint::black_box;

use esh_gc::{Depth, Format};
use support::{Heap, MEGABYTE, TAGGING, store, tagged};

#[test]
fn each_format_follows_its_own_references() {
    for (format, follows_raw, follows_tagged) in [
        (Format::PointerFree, false, false),
        (Format::Tagged, false, true),
        (Format::Conservative, true, true),
    ] {
        let mut heap = Heap::new();
        let [holder, by_raw, by_tag] = [(); 3].map(|()| heap.allocate(format, 16));
        store(holder, 0, by_raw);
        store(holder, 1, tagged(by_tag));
        heap.collect(&[holder]);
        assert_eq!((heap.is_live(by_raw), heap.is_live(by_tag)), (follows_raw, follows_tagged), "{format:?}");
    }
}

#[test]
fn a_conservative_word_counts_before_it_has_its_tag() {
    for format in [Format::Tagged, Format::Conservative] {
        let mut heap = Heap::new();
        let [holder, target] = [(); 2].map(|()| heap.allocate(format, 16));
        store(holder, 0, target << TAGGING.shift);
        heap.collect(&[holder]);
        assert_eq!(heap.is_live(target), format == Format::Conservative);
    }
}

#[test]
fn a_pointer_one_past_the_end_keeps_c_data_and_not_its_neighbour() {
    let mut heap = Heap::new();
    for format in [Format::PointerFree, Format::Conservative] {
        for bytes in [0, 16, 64, 32_768, 65_536, 8 * MEGABYTE] {
            let [object, neighbour] = [(); 2].map(|()| heap.allocate(format, bytes));
            heap.collect(&[object + bytes]);
            assert!(heap.is_live(object) && !heap.is_live(neighbour));
        }
    }
}

#[test]
fn a_stale_reference_revives_nothing() {
    let mut heap = Heap::new();
    let [kept, dead, child] = [(); 3].map(|()| heap.allocate(Format::Tagged, 16));
    store(dead, 0, tagged(child));
    heap.collect(&[kept]);
    heap.collector.hand_over(dead);
    heap.collect(&[kept, dead, 0, 1, usize::MAX]);
    assert_eq!(heap.collector.statistics().live_bytes, 16);
}

#[test]
fn data_nested_a_million_deep_is_traced() {
    const DEPTH: usize = 1_000_000;
    let mut heap = Heap::new();
    let root = (0..DEPTH).fold(0, |inner, level| {
        let [pair, sibling] = [(); 2].map(|()| heap.allocate(Format::Tagged, 16));
        store(pair, level % 2, tagged(inner));
        store(pair, 1 - level % 2, tagged(sibling));
        pair
    });
    heap.collect(&[root]);
    assert_eq!(heap.collector.statistics().live_bytes as usize, DEPTH * 32);
}

#[test]
fn handed_over_objects_survive_where_c_cannot_be_seen() {
    let mut heap = Heap::new();
    let [given, child, other] = [(); 3].map(|()| heap.allocate(Format::Tagged, 32));
    let large = heap.allocate(Format::PointerFree, MEGABYTE);
    store(given, 0, tagged(child));
    heap.collector.hand_over(given + 8);
    heap.collector.hand_over(large + MEGABYTE / 2);
    for depth in [Depth::Ordinary, Depth::Full, Depth::Ordinary] {
        heap.collect_with(depth, |marker| assert_eq!(marker.depth(), Depth::Ordinary));
        assert_eq!(
            [given, child, large, other].map(|object| heap.is_live(object)),
            [true, true, true, false]
        );
    }
}

#[test]
fn watched_addresses_are_reported_round_by_round() {
    let mut heap = Heap::new();
    let [first, second, dead] = [(); 3].map(|()| heap.allocate(Format::Conservative, 32));
    for (index, word) in [0x5010, tagged(0x5000), 0x5010, 0x6000].into_iter().enumerate() {
        store(first, index, word);
    }
    store(second, 0, 0x5fff);
    store(dead, 0, 0x5020);
    heap.collect_with(Depth::Ordinary, |marker| {
        marker.watch(0x5000..0x6000);
        marker.mark_word(tagged(first));
        marker.finish();
        assert_eq!(marker.take_watched(), [0x5000, 0x5010]);
        assert!(marker.is_marked(first) && !marker.is_marked(second));

        marker.mark_address(second);
        marker.finish();
        assert_eq!(marker.take_watched(), [0x5fff]);
        assert!(marker.is_marked(second) && !marker.is_marked(dead));
    });
}

#[test]
fn the_stack_and_registers_can_be_scanned() {
    #[inline(never)]
    fn hold_across_a_collection(heap: &mut Heap, base: usize) -> bool {
        let object = heap.allocate(Format::Tagged, 16);
        esh_gc::with_registers_on_stack(|top| {
            // SAFETY: The range is the part of this thread's stack that is in use.
            heap.collect_with(Depth::Ordinary, |marker| unsafe { marker.scan_range(top..base) });
        });
        heap.is_live(object)
    }

    let base = 0_usize;
    assert!(hold_across_a_collection(&mut Heap::new(), black_box(&raw const base) as usize));
}

#[test]
fn collectors_ignore_each_other() {
    let (mut ours, mut theirs) = (Heap::new(), Heap::new());
    let foreign = theirs.allocate(Format::Tagged, 16);
    ours.collector.hand_over(foreign);
    ours.collect(&[foreign]);
    assert!(!ours.is_live(foreign) && theirs.is_live(foreign));
    theirs.collect(&[]);
    assert!(!theirs.is_live(foreign));
}
