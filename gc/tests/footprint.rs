//! Memory is reused and given back, as the system sees it.

mod support;

use std::fs;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use esh_gc::Format;
use support::{Heap, MEGABYTE, status, store, tagged};

/// The figures are the whole process's, so the tests take turns.
fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn status_megabytes(field: &str) -> usize {
    status(field) / 1024
}

#[test]
fn short_lived_objects_of_changing_sizes_share_the_same_memory() {
    let _turn = take_turn();
    let mut heap = Heap::new();
    for bytes in [16, 48, 1000, 20_000, 100_000, 6 * MEGABYTE] {
        for _ in 0..64 * MEGABYTE / bytes {
            store(heap.allocate(Format::Tagged, bytes), 0, 1);
            if heap.collector.wants_collection() {
                assert!(heap.collector.statistics().heap_bytes as usize <= 16 * MEGABYTE);
                assert!(status_megabytes("VmRSS:") < 32);
                heap.collect(&[]);
            }
        }
    }
}

#[test]
fn short_lived_allocators_do_not_pile_up_blocks() {
    let _turn = take_turn();
    let mut heap = Heap::new();
    for _ in 0..2000 {
        Heap::sharing(heap.collector.clone()).pair(0, 0);
        heap.poll(&[]);
        assert!(heap.collector.statistics().heap_bytes as usize <= 5 * MEGABYTE);
    }
}

#[test]
fn gaps_between_survivors_are_filled() {
    let _turn = take_turn();
    let mut heap = Heap::new();
    let objects: Vec<_> = (0..100_000).map(|_| heap.allocate(Format::Tagged, 32)).collect();
    let survivors: Vec<_> = objects.iter().copied().step_by(4).collect();
    heap.collect(&survivors);
    let heap_bytes = heap.collector.statistics().heap_bytes;
    for _ in survivors.len()..objects.len() {
        heap.allocate(Format::Tagged, 32);
    }
    assert_eq!(heap.collector.statistics().heap_bytes, heap_bytes);
}

#[test]
fn dead_memory_goes_back_to_the_system() {
    let _turn = take_turn();
    for bytes in [1024, 8 * MEGABYTE] {
        let mut heap = Heap::new();
        let list = (0..128 * MEGABYTE / bytes).fold(0, |rest, _| {
            let object = heap.allocate(Format::Tagged, bytes);
            (0..bytes / 8).step_by(512).for_each(|index| store(object, index, tagged(rest)));
            object
        });
        heap.collect(&[list]);
        assert!(status_megabytes("VmRSS:") >= 128);
        heap.collect(&[]);
        assert!(status_megabytes("VmRSS:") < 32);
    }
}

/// What the kernel has been told of huge pages at `address`: "hg" to make them, or "nh" not to.
fn huge_page_advice(address: usize) -> Option<&'static str> {
    let mappings = fs::read_to_string("/proc/self/smaps").unwrap();
    let holds_address = |line: &str| {
        let mut ends = line.split(['-', ' ']).map(|end| usize::from_str_radix(end, 16).ok());
        Some((ends.next()??..ends.next()??).contains(&address))
    };
    let mut lines = mappings.lines().skip_while(|line| holds_address(line) != Some(true));
    let flags = lines.find(|line| line.starts_with("VmFlags:")).unwrap();
    ["hg", "nh"].into_iter().find(|&advice| flags.split(' ').any(|flag| flag == advice))
}

/// The kernel fills in what is missing around a page that is in use, wherever it may make a huge one.
#[test]
fn pages_that_went_back_are_not_made_part_of_huge_ones() {
    if !Path::new("/sys/kernel/mm/transparent_hugepage").exists() {
        return;
    }
    let _turn = take_turn();
    let mut heap = Heap::new();
    let fill = |heap: &mut Heap| Vec::from_iter((0..4096).map(|_| heap.allocate(Format::Tagged, 16 << 10)));
    let objects = fill(&mut heap);
    let (survivor, dead) = (objects[3500], objects[3000]);
    let advice = || [survivor, dead].map(huge_page_advice);
    assert_eq!(advice(), [Some("hg"); 2]);
    heap.collect(&[survivor]);
    assert_eq!(advice(), [Some("nh"), Some("hg")]);
    fill(&mut heap);
    assert_eq!(advice(), [Some("hg"); 2]);
}

#[test]
fn dropping_a_collector_unmaps_it() {
    let _turn = take_turn();
    let before = status_megabytes("VmSize:");
    for _ in 0..500 {
        let mut heap = Heap::new();
        let objects = [16, 8 * MEGABYTE].map(|bytes| heap.allocate(Format::Tagged, bytes));
        heap.collect(&objects[..1]);
        heap.allocate(Format::Tagged, 8 * MEGABYTE);
    }
    // The other tests' threads may map their stacks and arenas meanwhile; a leak would be gigabytes.
    assert!(status_megabytes("VmSize:") < before + 1000);
}
