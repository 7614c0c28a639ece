//! Showing the collector the Scheme values that a Rust object holds.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::{Mutex, RwLock};

use esh_runtime::embedding::Handle;

use crate::Value;

/// A type that can show the [`Value`]s that it owns, so that a cycle through it can be collected.
///
/// Deriving it or [`Object`](derive@crate::Object) shows every field whose type has this trait. A mistake is safe:
/// a value that is not shown stays alive, and one that is shown but owned elsewhere may become an error to use.
/// That is why `Rc` and `Arc` do not have it. It runs while all scripts wait, so it must not block.
pub trait Trace {
    /// Calls `trace` on each part.
    fn trace(&self, _tracer: &mut Tracer) {}
}

/// Where values are shown.
pub struct Tracer<'a>(pub(super) &'a mut dyn FnMut(&Handle));

impl Trace for Value {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.0(&self.0);
    }
}

macro_rules! containers {
    ($([$($generics:tt)*] $container:ty => |$this:ident| $parts:expr;)*) => {$(
        impl<T: Trace, $($generics)*> Trace for $container {
            fn trace(&self, tracer: &mut Tracer) {
                let $this = self;
                $parts.into_iter().for_each(|part| T::trace(&part, tracer));
            }
        }
    )*};
}

containers! {
    [] Option<T> => |option| option;
    [] Box<T> => |boxed| [&**boxed];
    [] Box<[T]> => |slice| slice;
    [] Vec<T> => |vector| vector;
    [] VecDeque<T> => |queue| queue;
    [const N: usize] [T; N] => |array| array;
    [S] HashSet<T, S> => |set| set;
    [K, S] HashMap<K, T, S> => |map| map.values();
    [K] BTreeMap<K, T> => |map| map.values();
    [K] (K, T) => |entry| [&entry.1];
    [] OnceCell<T> => |cell| cell.get();
    [] RefCell<T> => |cell| cell.try_borrow();
    [] Mutex<T> => |lock| lock.try_lock();
    [] RwLock<T> => |lock| lock.try_read();
}
