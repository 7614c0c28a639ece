//! The threads that help to mark: when they exist, and that they find what one marker would.

mod support;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, thread};

use esh_gc::{Config, Depth, Format};
use support::{Heap, MEGABYTE, pass_alone, status, store, tagged};

const TREE_BYTES: usize = 16 * MEGABYTE;

fn with_markers(count: usize) -> Heap {
    Heap::with(Config { markers: NonZeroUsize::new(count), ..Config::default() })
}

fn helper_folders() -> Vec<PathBuf> {
    let tasks = fs::read_dir("/proc/self/task").unwrap().map(|task| task.unwrap().path());
    tasks
        .filter(|task| fs::read_to_string(task.join("comm")).is_ok_and(|name| name == "esh-marker\n"))
        .collect()
}

/// The system may list a thread for a moment after it has been joined.
fn await_no_helpers() {
    let are_gone = |_| {
        thread::sleep(Duration::from_millis(10));
        helper_folders().is_empty()
    };
    assert!((0..3000).any(are_gone), "the helpers are still there");
}

/// Collects until a helper has done some of the work, which on a busy machine may take a few tries.
fn collect_until_helped(heap: &mut Heap, mut collect: impl FnMut(&mut Heap)) {
    let before = heap.collector.statistics();
    let is_helped = |_| {
        collect(heap);
        heap.collector.statistics().helped_bytes > before.helped_bytes
    };
    assert!((0..1000).any(is_helped), "no helper has taken any work");
}

fn mark_with_help(heap: &mut Heap, tree: usize) {
    collect_until_helped(heap, |heap| {
        heap.collect(&[tree]);
        assert_eq!(heap.collector.statistics().live_bytes as usize, TREE_BYTES - 16);
    });
}

#[test]
fn helpers_start_only_where_they_pay() {
    pass_alone(|| {
        let (mut small, mut alone) = (with_markers(4), with_markers(1));
        let roots = [small.tree(MEGABYTE), small.allocate(Format::PointerFree, 100 * MEGABYTE)];
        let tree = alone.tree(TREE_BYTES);
        for _ in 0..3 {
            small.collect(&roots);
            alone.collect(&[tree]);
        }
        assert_eq!(helper_folders().len(), 0);
    });
}

#[test]
fn helpers_block_signals_and_end_with_their_collector() {
    pass_alone(|| {
        let mut sizes = Vec::new();
        for _ in 0..5 {
            let mut heap = with_markers(4);
            let tree = heap.tree(TREE_BYTES);
            mark_with_help(&mut heap, tree);
            assert_eq!(helper_folders().len(), 3);
            for folder in helper_folders() {
                // That is all but `SIGKILL`, `SIGSTOP` and the two that glibc keeps for itself.
                assert!(
                    fs::read_to_string(folder.join("status")).unwrap().contains("SigBlk:\tfffffffe7ffbfeff")
                );
            }
            drop(heap);
            await_no_helpers();
            sizes.push(status("VmSize:"));
        }
        assert_eq!(sizes[1], sizes[4]);
    });
}

#[test]
fn idle_helpers_leave_and_come_back() {
    pass_alone(|| {
        let mut heap = with_markers(2);
        let tree = heap.tree(TREE_BYTES);
        mark_with_help(&mut heap, tree);
        await_no_helpers();
        mark_with_help(&mut heap, tree);
    });
}

#[test]
fn the_child_of_a_fork_starts_helpers_of_its_own() {
    pass_alone(|| {
        let mut heap = with_markers(2);
        let tree = heap.tree(TREE_BYTES);
        mark_with_help(&mut heap, tree);
        // SAFETY: The other threads are waiting, and hold no lock that the child needs.
        let child = unsafe { libc::fork() };
        mark_with_help(&mut heap, tree);
        drop(heap);
        let mut status = -1;
        // SAFETY: Neither call has preconditions. Only a child that has not panicked exits with 42.
        unsafe {
            if child == 0 {
                libc::_exit(42);
            }
            libc::waitpid(child, &mut status, 0);
        }
        assert_eq!(libc::WEXITSTATUS(status), 42);
    });
}

#[test]
fn helpers_share_a_long_vector_and_report_watched_addresses() {
    const LENGTH: usize = MEGABYTE;
    let mut heap = with_markers(3);
    let vector = heap.allocate(Format::Tagged, LENGTH * 8);
    for index in 0..LENGTH {
        store(vector, index, tagged(heap.pair(if index % 1024 == 0 { 0x10_0000 + index } else { 0 }, 0)));
    }
    collect_until_helped(&mut heap, |heap| {
        heap.collect_with(Depth::Ordinary, |marker| {
            marker.watch(0x10_0000..0x10_0000 + LENGTH);
            marker.mark_address(vector);
            marker.finish();
            assert!(marker.take_watched().into_iter().eq((0x10_0000..0x10_0000 + LENGTH).step_by(1024)));
        });
        assert_eq!(heap.collector.statistics().live_bytes as usize, LENGTH * 24);
    });
}
