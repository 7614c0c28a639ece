//! Random object graphs, mutated by several threads, against a model: a collection of any depth keeps exactly
//! what it should, unchanged. The verifier runs throughout. `ESH_TEST_SEEDS` sets how many seeds are tried.

mod support;

use std::collections::{BTreeMap, BTreeSet};
use std::num::{NonZeroU64, NonZeroUsize};
use std::{env, thread};

use esh_gc::{Config, Depth, Format, HeapId, Tracing};
use fastrand::Rng;
use support::{Heap, MEGABYTE, load, store, tagged};

const THREAD_COUNT: usize = 3;

/// What counts as a reference in the objects of a heap.
#[derive(Clone, Copy, PartialEq)]
enum Sort {
    PointerFree,
    Tagged,
    Conservative,
    /// The middle word of every three, as a plain address.
    Records,
    /// The first four words, as addresses with all bits inverted.
    Inverted,
}

#[derive(Clone, Copy)]
struct Node {
    address: usize,
    sort: Sort,
    word_count: usize,
}

/// A word that has been written, and the object that this keeps alive.
type Words = BTreeMap<(usize, usize), (usize, Option<usize>)>;

/// One thread, and what it has done since the last collection.
struct Mutator {
    heap: Heap,
    random: Rng,
    /// Threads store into the same objects and cards, but each only at the indexes that leave this remainder.
    lane: usize,
    nodes: Vec<Node>,
    words: Words,
    handed_over: Vec<usize>,
}

impl Mutator {
    fn any_node(&mut self, old: &[Node]) -> Node {
        let nodes = if old.is_empty() || self.random.bool() { &self.nodes } else { old };
        nodes[self.random.usize(..nodes.len())]
    }

    fn add_node(&mut self, heaps: &[(Sort, HeapId)]) {
        let (sort, heap) = heaps[self.random.usize(..heaps.len())];
        let most_words = match self.random.u32(..2000) {
            0 => 700_000,
            1..20 => 20_000,
            20..400 => 300,
            _ => 8,
        };
        let word_count = self.random.usize(1..=most_words);
        let address = self.heap.allocator.allocate_in(heap, word_count * 8).unwrap().as_ptr() as usize;
        assert_eq!((load(address, 0), load(address, word_count - 1)), (0, 0));
        self.nodes.push(Node { address, sort, word_count });
    }

    fn add_edge(&mut self, old: &[Node]) {
        let (from, to) = (self.any_node(old), self.any_node(old));
        let index = self.random.usize(..from.word_count);
        if index % THREAD_COUNT != self.lane {
            return;
        }
        let interior = to.address + self.random.usize(..to.word_count) * 8;
        let (word, is_followed) = match (from.sort, self.random.bool()) {
            (Sort::Inverted, _) => (!interior, index < 4),
            (sort, true) => (tagged(interior), sort == Sort::Tagged || sort == Sort::Conservative),
            (sort, false) => {
                (interior, sort == Sort::Conservative || sort == Sort::Records && index % 3 == 1)
            }
        };
        store(from.address, index, word);
        if from.sort == Sort::Tagged {
            // SAFETY: The object is live, and the slot is in it.
            unsafe { esh_gc::write_barrier(from.address, from.address + index * 8) };
        }
        self.words.insert((from.address, index), (word, is_followed.then_some(to.address)));
    }

    fn run(&mut self, steps: usize, old: &[Node], heaps: &[(Sort, HeapId)]) {
        for _ in 0..steps {
            self.add_node(heaps);
            (0..12).for_each(|_| self.add_edge(old));
            if self.random.u32(..1000) == 0 {
                let address = self.any_node(old).address;
                self.heap.collector.hand_over(address);
                self.handed_over.push(address);
            }
        }
    }
}

#[derive(Default)]
struct Model {
    nodes: Vec<Node>,
    words: Words,
    roots: Vec<usize>,
    handed_over: Vec<usize>,
}

impl Model {
    /// Drops what a collection would free, if it took the first `old_count` nodes for live.
    fn collect(&mut self, old_count: usize) -> Vec<Node> {
        let old = self.nodes[..old_count].iter().map(|node| &node.address);
        let mut pending: Vec<_> = old.chain(&self.roots).chain(&self.handed_over).copied().collect();
        let mut live = BTreeSet::new();
        while let Some(address) = pending.pop() {
            if live.insert(address) {
                pending
                    .extend(self.words.range((address, 0)..(address + 1, 0)).filter_map(|(_, word)| word.1));
            }
        }
        self.words.retain(|(address, _), _| live.contains(address));
        self.nodes.extract_if(.., |node| !live.contains(&node.address)).collect()
    }

    fn compare(&self, heap: &Heap, dead: &[Node], ballast_bytes: usize) {
        assert!(dead.iter().all(|node| !heap.is_live(node.address)), "garbage has survived");
        let extent = |node: &Node| heap.collector.extent(node.address).expect("a live object has been freed");
        assert!(self.nodes.iter().all(|node| extent(node).start == node.address));
        let live_bytes = self.nodes.iter().map(|node| extent(node).len()).sum::<usize>() + ballast_bytes;
        assert_eq!(heap.collector.statistics().live_bytes as usize, live_bytes);
        assert!(self.words.iter().all(|(&(address, index), &(word, _))| load(address, index) == word));
    }
}

fn add_heaps(heap: &Heap) -> [(Sort, HeapId); 6] {
    let add = |tracing| heap.collector.add_heap(tracing).unwrap();
    let inverted = Tracing::Function(Box::new(|cell, visit| {
        (0..4.min(cell.len() / 8)).for_each(|index| visit(!load(cell.start, index)));
    }));
    [
        (Sort::PointerFree, heap.collector.heap(Format::PointerFree)),
        (Sort::Tagged, heap.collector.heap(Format::Tagged)),
        (Sort::Tagged, add(Tracing::Format(Format::Tagged))),
        (Sort::Conservative, heap.collector.heap(Format::Conservative)),
        (Sort::Records, add(Tracing::Records { word_count: 3, references: 0b010 })),
        (Sort::Inverted, add(inverted)),
    ]
}

/// With `has_ballast`, the heap is large enough for helpers to take part in marking.
fn run(seed: u64, config: Config, has_ballast: bool, rounds: usize, most_steps: usize) {
    println!("seed {seed}");
    let mut heap = Heap::with(Config { verifies: true, ..config });
    let (heaps, mut random, mut model) = (add_heaps(&heap), Rng::with_seed(seed), Model::default());
    let ballast_bytes = if has_ballast { 8 * MEGABYTE } else { 16 };
    let ballast = heap.allocate(Format::Tagged, ballast_bytes);
    let mut mutators = [0, 1, 2].map(|lane| Mutator {
        heap: Heap::sharing(heap.collector.clone()),
        random: random.fork(),
        lane,
        nodes: Vec::new(),
        words: Words::new(),
        handed_over: Vec::new(),
    });

    for _ in 0..rounds {
        thread::scope(|scope| {
            for mutator in &mut mutators {
                let (steps, old) = (random.usize(1..=most_steps), &model.nodes);
                scope.spawn(move || mutator.run(steps, old, &heaps));
            }
        });
        let old_count = model.nodes.len();
        for mutator in &mut mutators {
            model.nodes.append(&mut mutator.nodes);
            model.words.append(&mut mutator.words);
            model.handed_over.append(&mut mutator.handed_over);
        }
        model.roots.retain(|_| random.u32(..4) > 0);
        model.roots.extend(model.nodes[old_count..].iter().map(|node| node.address).step_by(20));

        let depth = random.choice([Depth::Minor, Depth::Minor, Depth::Ordinary, heap.collector.due_depth()]);
        let is_minor = config.generational && depth == Some(Depth::Minor);
        let mut allocators: Vec<_> = mutators.iter_mut().map(|mutator| &mut mutator.heap.allocator).collect();
        allocators.push(&mut heap.allocator);
        // SAFETY: These are all the allocators, their threads have ended, and the model knows what is live.
        unsafe {
            heap.collector.collect(&mut allocators, depth.unwrap(), |marker| {
                assert_eq!(marker.depth() == Depth::Minor, is_minor);
                model.roots.iter().chain([&ballast]).for_each(|&root| marker.mark_address(root));
            });
        }
        let dead = model.collect(if is_minor { old_count } else { 0 });
        model.compare(&heap, &dead, ballast_bytes);
    }
}

fn seeds() -> impl Iterator<Item = u64> {
    0..env::var("ESH_TEST_SEEDS").map_or(2, |count| count.parse().unwrap())
}

#[test]
fn random_graphs_match_the_model() {
    seeds().for_each(|seed| run(seed, Config::default(), false, 15, 600));
}

#[test]
fn random_graphs_match_the_model_with_generations_and_three_markers() {
    let config = Config { generational: true, markers: NonZeroUsize::new(3), ..Config::default() };
    seeds().for_each(|seed| run(seed, config, true, 20, 600));
}

#[test]
fn random_graphs_match_the_model_under_stress() {
    let config = Config { generational: true, stress: NonZeroU64::new(25), ..Config::default() };
    seeds().for_each(|seed| run(seed, config, false, 100, 16));
}
