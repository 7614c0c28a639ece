//! The components of a graph.

use esh_front::components;

#[test]
fn groups_cycles_after_what_they_reach_on_a_path_of_any_length() {
    assert_eq!(
        components(&[vec![3], vec![], vec![0, 4], vec![2], vec![]]),
        [vec![4], vec![0, 2, 3], vec![1]]
    );
    let chain =
        Vec::from_iter((1..=1_000_000).map(|next| Vec::from_iter((next < 1_000_000).then_some(next))));
    assert!(components(&chain).into_iter().flatten().eq((0..1_000_000).rev()));
}
