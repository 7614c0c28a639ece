//! The strongly connected components of a graph, by Tarjan's algorithm. It does not recurse, so a path may have any length.

/// Groups the nodes that can all reach each other along `edges`. A group comes after all those that it
/// can reach, and lists its nodes in rising order.
pub fn components(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut states = vec![State::Unvisited; edges.len()];
    let (mut stack, mut components) = (Vec::new(), Vec::new());
    // The search starts from one more node, which leads to all the others.
    let all = Vec::from_iter(0..edges.len());
    let mut path = vec![Visit { position: usize::MAX, lowest: 0, successors: all.iter() }];
    while let Some(visit) = path.last_mut() {
        match visit.successors.next().map(|&node| (node, states[node])) {
            Some((node, State::Unvisited)) => {
                let position = stack.len();
                states[node] = State::OnStack { position };
                stack.push(node);
                path.push(Visit { position, lowest: position, successors: edges[node].iter() });
            }
            Some((_, State::OnStack { position })) => visit.lowest = visit.lowest.min(position),
            Some((_, State::Grouped)) => {}
            None => {
                let Visit { position, lowest, .. } = *visit;
                path.pop();
                if lowest == position {
                    let mut component = stack.split_off(position);
                    component.sort_unstable();
                    component.iter().for_each(|&member| states[member] = State::Grouped);
                    components.push(component);
                } else if let Some(earlier) = path.last_mut() {
                    earlier.lowest = earlier.lowest.min(lowest);
                }
            }
        }
    }
    components
}

#[derive(Clone, Copy)]
enum State {
    Unvisited,
    OnStack { position: usize },
    Grouped,
}

/// A node on the path of the search.
struct Visit<'a> {
    /// Its place on the stack.
    position: usize,
    /// The lowest place that it is known to reach.
    lowest: usize,
    successors: std::slice::Iter<'a, usize>,
}
