//! The order of a type's ancestors. It is fixed when it is first asked for.

use crate::{Kernel, TypeIndex};

impl Kernel {
    /// What a type inherits from, the nearest first.
    pub fn ancestors(&self, index: impl Into<TypeIndex>) -> &[TypeIndex] {
        let descriptor = self.descriptor(index);
        descriptor.ancestors.get_or_init(|| {
            let mut parents = descriptor.parents.to_vec();
            parents.extend(descriptor.metaobject.iter().flat_map(|metaobject| metaobject.parents(self)));
            self.linearize(&parents).unwrap_or_else(|| self.depth_first(&parents)).into()
        })
    }

    /// How many steps along its ancestors `ancestor` is from a type, which is none from itself.
    pub fn distance(&self, index: impl Into<TypeIndex>, ancestor: impl Into<TypeIndex>) -> Option<usize> {
        let ancestor = ancestor.into();
        self.lineage(index.into()).position(|other| other == ancestor)
    }

    /// The ancestors of a type with these parents, in the C3 order: it keeps the order of the parents and that of
    /// each one's ancestors. `None` if those contradict each other.
    pub fn linearize(&self, parents: &[TypeIndex]) -> Option<Vec<TypeIndex>> {
        let lineages: Vec<Vec<_>> = parents.iter().map(|&parent| self.lineage(parent).collect()).collect();
        let mut orders: Vec<&[TypeIndex]> = lineages.iter().map(Vec::as_slice).collect();
        orders.extend([parents, &[TypeIndex::ROOT]]);
        let mut merged = Vec::new();
        loop {
            orders.retain(|order| !order.is_empty());
            if orders.is_empty() {
                return Some(merged);
            }
            let is_free = |head: &TypeIndex| orders.iter().all(|order| !order[1..].contains(head));
            let next = orders.iter().map(|order| order[0]).find(is_free)?;
            orders.iter_mut().for_each(|order| *order = order.strip_prefix(&[next]).unwrap_or(order));
            merged.push(next);
        }
    }

    fn lineage(&self, index: TypeIndex) -> impl Iterator<Item = TypeIndex> {
        std::iter::once(index).chain(self.ancestors(index).iter().copied())
    }

    fn depth_first(&self, parents: &[TypeIndex]) -> Vec<TypeIndex> {
        let all: Vec<_> = parents.iter().flat_map(|&parent| self.lineage(parent)).collect();
        (0..all.len())
            .filter(|&place| !all[place + 1..].contains(&all[place]))
            .map(|place| all[place])
            .collect()
    }
}
