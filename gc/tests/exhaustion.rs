//! Running out of memory, by the collector's limit and by the system's, and going on afterwards.

mod support;

use esh_gc::{Config, Depth, Format};
use support::{Heap, MEGABYTE, pass_alone, status, store, tagged};

const LIMIT_BYTES: usize = 32 * MEGABYTE;

fn limited(generational: bool) -> Heap {
    Heap::with(Config { generational, heap_limit_bytes: Some(LIMIT_BYTES), ..Config::default() })
}

/// As `ulimit -v` does, to this much more than the process has now.
fn limit_address_space(more_bytes: usize) {
    let limit = libc::rlimit { rlim_cur: (status("VmSize:") * 1024 + more_bytes) as u64, rlim_max: u64::MAX };
    // SAFETY: The argument is a valid limit.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
}

/// Grows a list, with a safe point after each 64 KB, until a collection leaves the heap exhausted. Then drops
/// it as a client that raises an error would, and gives the size that it had.
fn exhaust_and_recover(heap: &mut Heap) -> usize {
    let (mut list, collections) = (0, heap.collector.statistics().collections);
    while !heap.collector.is_exhausted() {
        for _ in 0..256 {
            let cell = heap.allocate(Format::Tagged, 256);
            store(cell, 0, tagged(list));
            list = cell;
        }
        heap.poll(&[list]);
    }
    let statistics = heap.collector.statistics();
    assert!(statistics.collections - collections < 30, "{statistics:?}");
    heap.tree(MEGABYTE / 4);
    heap.collect_at(heap.collector.due_depth(), &[]);
    assert!(!heap.collector.is_exhausted() && !heap.collector.wants_collection());
    statistics.live_bytes as usize
}

#[test]
fn a_program_that_outgrows_the_limit_is_told_and_can_go_on() {
    for mut heap in [false, true].map(limited) {
        for _ in 0..3 {
            assert!((LIMIT_BYTES / 8 * 7..LIMIT_BYTES / 8 * 9).contains(&exhaust_and_recover(&mut heap)));
        }
    }
}

#[test]
fn garbage_alone_never_exhausts_the_heap() {
    for mut heap in [false, true].map(limited) {
        let kept = heap.allocate(Format::PointerFree, LIMIT_BYTES / 8 * 7);
        heap.poll(&[kept]);
        for step in 0..50_000 {
            let last = heap.allocate(Format::Tagged, [16, 1000, 5000, 100_000][step % 7 / 2]);
            heap.poll(&[kept, last]);
            assert!(!heap.collector.is_exhausted());
        }
        assert!(heap.collector.statistics().heap_bytes as usize <= LIMIT_BYTES);
    }
}

#[test]
fn gaps_between_survivors_count_as_room() {
    let mut heap = limited(false);
    let objects: Vec<_> = (0..LIMIT_BYTES / 1024 + 1).map(|_| heap.allocate(Format::Tagged, 1024)).collect();
    assert!(heap.collector.is_exhausted());
    heap.collect(&objects.into_iter().step_by(8).collect::<Vec<_>>());
    assert!(!heap.collector.is_exhausted());
}

#[test]
fn a_large_object_past_the_limit_is_refused_at_once() {
    let mut heap = limited(true);
    assert_eq!(heap.allocator.allocate(Format::Tagged, LIMIT_BYTES + 1), None);
    assert_eq!(heap.collector.statistics().heap_bytes, 0);
    let old = heap.allocate(Format::Tagged, LIMIT_BYTES);
    assert!(!heap.collector.is_exhausted());
    heap.collect(&[old]);
    assert_eq!(heap.allocator.allocate(Format::Tagged, MEGABYTE), None);
    assert!(heap.collector.wants_collection());
    heap.collect_with(Depth::Minor, |marker| assert_eq!(marker.depth(), Depth::Ordinary));
    heap.allocate(Format::Tagged, MEGABYTE);
}

#[test]
fn small_objects_come_from_a_reserve_until_that_is_spent() {
    let mut heap = limited(false);
    for count in 1..=(LIMIT_BYTES + 4 * MEGABYTE) / 1024 {
        heap.allocate(Format::Tagged, 1024);
        assert_eq!(heap.collector.is_exhausted(), count > LIMIT_BYTES / 1024);
    }
    assert_eq!(heap.allocator.allocate(Format::Tagged, 1024), None);
    assert!(heap.collector.wants_collection() && heap.collector.due_depth() == Depth::Full);
    heap.poll(&[]);
    heap.allocate(Format::Tagged, 1024);
}

#[test]
fn an_overdrawn_heap_still_has_room_to_handle_the_error() {
    let mut heap = limited(true);
    assert!(heap.collector.has_room_for(LIMIT_BYTES) && !heap.collector.has_room_for(LIMIT_BYTES + 1));
    let mut overdraw = |bytes| heap.allocator.overdraw(Format::Tagged, bytes).unwrap().as_ptr() as usize;
    let objects: Vec<_> = [1024, MEGABYTE]
        .iter()
        .flat_map(|&bytes| vec![bytes; LIMIT_BYTES / bytes])
        .map(&mut overdraw)
        .collect();
    assert_eq!(heap.allocator.allocate(Format::Tagged, 16), None);
    heap.collect(&objects);
    assert!(heap.collector.is_exhausted() && heap.collector.is_overdrawn());
    heap.tree(MEGABYTE / 4);
    heap.collect(&[]);
    assert!(!heap.collector.is_exhausted() && !heap.collector.is_overdrawn());
}

#[test]
fn by_default_the_heap_leaves_room_for_the_rest_of_the_system() {
    // SAFETY: `sysconf` has no preconditions.
    let memory_bytes = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) };
    assert_eq!(Heap::new().allocator.allocate(Format::PointerFree, memory_bytes as usize / 5 * 4), None);
}

#[test]
fn a_limit_on_address_space_is_survived_in_the_same_way() {
    pass_alone(|| {
        let mut heap = Heap::generational();
        heap.pair(0, 0);
        limit_address_space(160 * MEGABYTE);
        for _ in 0..3 {
            assert!((80 * MEGABYTE..160 * MEGABYTE).contains(&exhaust_and_recover(&mut heap)));
            assert_eq!(heap.allocator.allocate(Format::PointerFree, 200 * MEGABYTE), None);
            heap.allocate(Format::PointerFree, 70 * MEGABYTE);
            heap.collect(&[]);
        }
    });
}

#[test]
fn marking_completes_when_its_stack_cannot_grow() {
    const COUNT: usize = 100_000;
    pass_alone(|| {
        let mut heap = Heap::new();
        let roots: Vec<_> = (0..COUNT).map(|_| heap.tree(64)).collect();
        limit_address_space(0);
        heap.collect(&roots);
        limit_address_space(1 << 40);
        assert_eq!(heap.collector.statistics().live_bytes as usize, COUNT * 48);
    });
}
