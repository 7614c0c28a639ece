//! Finds the objects that need datum labels, by a depth-first walk with its own stack.
//!
//! Every cycle holds an object that the walk meets again while it is still inside it. Labelling those
//! is enough to make printing end.

use rustc_hash::FxHashMap;

use super::Style;
use crate::condition::Condition;
use crate::object::{Owned, Pair, Values, Vector};
use crate::{Thread, Value};

/// Which objects get labels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sharing {
    /// Those that contain themselves.
    Cycles,
    /// All that appear more than once.
    All,
}

/// The objects that need labels, each with its number once it has been printed.
#[derive(Default)]
pub(crate) struct Labels {
    numbers: FxHashMap<Value, Option<usize>>,
    count: usize,
}

/// What to print on meeting an object.
pub(super) enum Occurrence {
    Unlabelled,
    First(usize),
    Repeated(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    Inside,
    Finished,
}

impl Labels {
    /// The labels that `root` needs.
    pub(crate) fn find(thread: &Thread, root: Value, sharing: Sharing) -> Self {
        Self::find_within(thread, root, sharing, usize::MAX, |_| false)
    }

    /// The same, but not inside the parts that a program's methods will print.
    pub(crate) fn find_outside_methods(thread: &Thread, root: Value, sharing: Sharing, style: Style) -> Self {
        Self::find_within(thread, root, sharing, usize::MAX, |part| {
            thread.printing_method(part, style).is_some()
        })
    }

    /// Those of them that come to light in so many steps.
    pub(super) fn find_within(
        thread: &Thread,
        root: Value,
        sharing: Sharing,
        steps: usize,
        is_opaque: impl Fn(Value) -> bool,
    ) -> Self {
        let mut labels = Self::default();
        if part(thread, root, 0).is_none() {
            return labels;
        }
        let mut visits = FxHashMap::from_iter([(root, Visit::Inside)]);
        let mut path = vec![(root, 0)];
        for _ in 0..steps {
            let Some((object, position)) = path.pop() else { break };
            let Some(next) = part(thread, object, position) else {
                visits.insert(object, Visit::Finished);
                continue;
            };
            path.push((object, position + 1));
            if part(thread, next, 0).is_none() || is_opaque(next) {
                continue;
            }
            match visits.get(&next) {
                None => {
                    visits.insert(next, Visit::Inside);
                    path.push((next, 0));
                }
                Some(Visit::Finished) if sharing == Sharing::Cycles => {}
                Some(_) => _ = labels.numbers.insert(next, None),
            }
        }
        labels
    }

    /// Whether no object needs a label.
    pub(crate) fn is_empty(&self) -> bool {
        self.numbers.is_empty()
    }

    pub(super) fn contains(&self, object: Value) -> bool {
        self.numbers.contains_key(&object)
    }

    /// Notes that `object` is about to be printed. Labels are numbered in that order.
    pub(super) fn meet(&mut self, object: Value) -> Occurrence {
        match self.numbers.get_mut(&object) {
            None => Occurrence::Unlabelled,
            Some(Some(number)) => Occurrence::Repeated(*number),
            Some(number) => {
                self.count += 1;
                Occurrence::First(*number.insert(self.count - 1))
            }
        }
    }
}

/// The part of `object` that is printed at `position`, if it has so many.
fn part(thread: &Thread, object: Value, position: usize) -> Option<Value> {
    if let Some(pair) = object.to::<Pair>() {
        return [pair.car(), pair.cdr()].get(position).copied();
    }
    if let Some(condition) = object.to::<Owned<Condition>>() {
        return [condition.message, condition.irritants].get(position).copied();
    }
    let elements = object.to().map(Vector::as_slice).or_else(|| object.to().map(Values::as_slice));
    elements.or_else(|| thread.printed_fields(object))?.get(position).copied()
}
