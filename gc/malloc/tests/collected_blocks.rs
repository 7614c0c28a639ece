//! A collector that frees `malloc` blocks. That changes the whole process, so there is one test.

use std::hint::black_box;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use esh_gc::manual::{self, SCANNED};
use esh_gc::{Allocator, Collector, Config, Depth, Format, Tagging};

#[global_allocator]
static ALLOCATOR: esh_malloc::Unscanned = esh_malloc::Unscanned;

const TAGGING: Tagging = Tagging { mask: 3, tag: 2, shift: 16 };
const COUNT: usize = 1000;

static HOOK_CALLS: AtomicUsize = AtomicUsize::new(0);

fn block_holding(word: usize, bytes: usize) -> usize {
    // SAFETY: The block is new, and large enough.
    unsafe {
        let block = black_box(libc::calloc(1, bytes)).cast::<usize>();
        block.write(word);
        block as usize
    }
}

#[test]
fn blocks_and_objects_keep_each_other_alive_and_die_together() {
    let collector = Collector::new(Config { tagging: TAGGING, collects_malloc: true, ..Config::default() });
    manual::on_collection_due(|| _ = HOOK_CALLS.fetch_add(1, Relaxed));
    let mut allocator = Allocator::new(collector.clone());

    // Each root is an object with a tagged word for a block, which points to a block that points to a leaf.
    let mut new_chain = || {
        let [root, leaf] =
            [(); 2].map(|()| allocator.allocate(Format::Tagged, 16).unwrap().as_ptr() as usize);
        let block = block_holding(block_holding(leaf, 50_000), 24);
        collector.hand_over(leaf);
        // SAFETY: The object is new, and large enough.
        unsafe { (root as *mut usize).write(block << TAGGING.shift | TAGGING.tag) };
        (root, leaf)
    };
    new_chain();
    assert!(!collector.wants_collection() && HOOK_CALLS.load(Relaxed) == 0);
    let chains: Vec<_> = (0..COUNT).map(|_| new_chain()).collect();
    assert!(
        collector.wants_collection() && collector.due_depth() == Depth::Full && HOOK_CALLS.load(Relaxed) > 0
    );

    let held_bytes = SCANNED.held_bytes();
    for kept_count in [COUNT, COUNT / 2, 0] {
        let roots = &chains[..kept_count];
        // SAFETY: This is the only allocator, and no object is read afterwards.
        unsafe {
            collector.collect(&mut [&mut allocator], Depth::Full, |marker| {
                roots.iter().for_each(|&(root, _)| marker.mark_address(root));
            });
        }
        let is_live = |&&(_, leaf): &&(usize, usize)| collector.extent(leaf).is_some();
        // Stale words on the stack may keep a few more.
        let most_count = kept_count + COUNT / 20;
        assert!(
            roots.iter().all(|chain| is_live(&chain)) && chains.iter().filter(is_live).count() <= most_count
        );
        assert!((kept_count * 50_000..=held_bytes / COUNT * most_count).contains(&SCANNED.held_bytes()));
        assert!(!collector.wants_collection());
    }

    // Rust's memory keeps blocks, which is how a wrapper of a C library holds what that has given it.
    let blocks: Vec<_> = (0..COUNT).map(|number| block_holding(number, 1000)).collect();
    // SAFETY: As above.
    unsafe { collector.collect(&mut [&mut allocator], Depth::Full, |_| {}) };
    // SAFETY: The vector has kept the blocks.
    assert!(blocks.iter().map(|&block| unsafe { *(block as *const usize) }).eq(0..COUNT));
}
