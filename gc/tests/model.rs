//! Random object graphs against a model: a collection keeps exactly what is reachable, unchanged.

mod support;

use std::collections::{BTreeMap, BTreeSet};

use esh_gc::Format;
use fastrand::Rng;
use support::{Heap, load, store, tagged};

struct Node {
    format: Format,
    word_count: usize,
    /// What has been written at each index, and the object that this keeps alive.
    words: BTreeMap<usize, (usize, Option<usize>)>,
}

struct World {
    heap: Heap,
    random: Rng,
    nodes: BTreeMap<usize, Node>,
    addresses: Vec<usize>,
    roots: Vec<usize>,
    handed_over: Vec<usize>,
}

impl World {
    fn any_node(&mut self) -> usize {
        self.addresses[self.random.usize(..self.addresses.len())]
    }

    fn add_node(&mut self) {
        let format = self.random.choice([Format::PointerFree, Format::Tagged, Format::Conservative]).unwrap();
        let most_words = match self.random.u32(..1000) {
            0 => 700_000,
            1..20 => 20_000,
            20..200 => 300,
            _ => 8,
        };
        let word_count = self.random.usize(1..=most_words);
        let address = self.heap.allocate(format, word_count * 8);
        assert_eq!((load(address, 0), load(address, word_count - 1)), (0, 0));
        let below = self.nodes.range(..address + word_count * 8).next_back();
        assert!(below.is_none_or(|(start, node)| start + node.word_count * 8 <= address), "objects overlap");
        self.nodes.insert(address, Node { format, word_count, words: BTreeMap::new() });
        self.addresses.push(address);
    }

    fn add_edge(&mut self) {
        let (from, to) = (self.any_node(), self.any_node());
        let interior = to + self.random.usize(..self.nodes[&to].word_count) * 8;
        let node = self.nodes.get_mut(&from).unwrap();
        let (word, is_followed) = match self.random.bool() {
            true => (tagged(interior), node.format != Format::PointerFree),
            false => (interior, node.format == Format::Conservative),
        };
        let index = self.random.usize(..node.word_count);
        store(from, index, word);
        node.words.insert(index, (word, is_followed.then_some(to)));
    }

    fn collect_and_compare(&mut self) {
        let mut reachable = BTreeSet::new();
        let mut pending = [&self.roots[..], &self.handed_over[..]].concat();
        while let Some(address) = pending.pop() {
            if reachable.insert(address) {
                pending.extend(self.nodes[&address].words.values().filter_map(|&(_, target)| target));
            }
        }

        self.heap.collect(&self.roots);
        for &address in self.nodes.keys() {
            assert_eq!(self.heap.is_live(address), reachable.contains(&address));
        }
        self.nodes.retain(|address, _| reachable.contains(address));
        self.addresses.retain(|address| reachable.contains(address));

        let mut live_bytes = 0;
        for (&address, node) in &self.nodes {
            assert!(node.words.iter().all(|(&index, &(word, _))| load(address, index) == word));
            live_bytes += self.heap.collector.extent(address).unwrap().len() as u64;
        }
        assert_eq!(self.heap.collector.statistics().live_bytes, live_bytes);
    }
}

fn run(seed: u64, stress_period: u64, steps: usize) {
    println!("seed {seed}");
    let mut world = World {
        heap: Heap::with_stress(stress_period),
        random: Rng::with_seed(seed),
        nodes: BTreeMap::new(),
        addresses: Vec::new(),
        roots: Vec::new(),
        handed_over: Vec::new(),
    };
    for _ in 0..steps {
        world.add_node();
        (0..4).for_each(|_| world.add_edge());
        let node = world.any_node();
        match world.random.u32(..1000) {
            0 => {
                world.heap.collector.hand_over(node);
                world.handed_over.push(node);
            }
            1..3 => world.roots.clear(),
            3..100 => world.roots.push(node),
            _ => {}
        }
        if world.heap.collector.wants_collection() {
            world.collect_and_compare();
        }
    }
    assert!(world.heap.collector.statistics().collections > 1);
}

#[test]
fn random_graphs_match_the_model() {
    (0..6).for_each(|seed| run(seed, 0, 15_000));
}

#[test]
fn random_graphs_match_the_model_under_stress() {
    (6..9).for_each(|seed| run(seed, 25, 2500));
}
