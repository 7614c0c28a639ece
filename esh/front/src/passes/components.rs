//! The strongly connected components of a graph, by Tarjan's algorithm.

/// Groups the nodes that can all reach each other along `edges`. A group comes after all those that it
/// can reach, and lists its nodes in rising order.
pub fn components(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let states = vec![State::Unvisited; edges.len()];
    let mut search = Search { edges, states, stack: Vec::new(), components: Vec::new() };
    for node in 0..edges.len() {
        search.visit(node);
    }
    search.components
}

#[derive(Clone, Copy)]
enum State {
    Unvisited,
    OnStack { position: usize },
    Grouped,
}

struct Search<'a> {
    edges: &'a [Vec<usize>],
    states: Vec<State>,
    stack: Vec<usize>,
    components: Vec<Vec<usize>>,
}

impl Search<'_> {
    /// The lowest stack position known to be reachable from `node`, unless it is already in a group.
    fn visit(&mut self, node: usize) -> Option<usize> {
        let position = match self.states[node] {
            State::Unvisited => self.stack.len(),
            State::OnStack { position } => return Some(position),
            State::Grouped => return None,
        };
        self.states[node] = State::OnStack { position };
        self.stack.push(node);
        let lowest = self.edges[node].iter().filter_map(|&next| self.visit(next)).fold(position, usize::min);
        if lowest < position {
            return Some(lowest);
        }
        let mut component = self.stack.split_off(position);
        component.sort_unstable();
        component.iter().for_each(|&member| self.states[member] = State::Grouped);
        self.components.push(component);
        None
    }
}
