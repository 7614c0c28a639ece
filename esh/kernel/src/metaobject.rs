//! Metaobjects: where a type's methods and parents come from when nobody has listed them.

use std::any::{self, Any};

use crate::{Kernel, Selector, TypeIndex};

pub(crate) type AnyMethod = Box<dyn Any + Send + Sync>;

/// What a type asks when it has no method for a selector. It answers for that type alone, not for subtypes, so its
/// methods may count on the layout of the objects.
pub trait Metaobject: Any + Send + Sync {
    /// Answers the request, if the type supports the operation. The answer stands until [`Kernel::forget`].
    fn resolve(&self, request: &mut Request<'_>);

    /// What the type inherits from, after any parents that it was made with. This is asked once, when it first
    /// matters, and must not lead back to the type.
    fn parents(&self, _kernel: &Kernel) -> Vec<TypeIndex> {
        Vec::new()
    }
}

/// A metaobject's chance to supply a method.
pub struct Request<'a> {
    pub(crate) selector: u64,
    /// The name of a named selector, and the Rust type of its methods.
    pub(crate) named: Option<(any::TypeId, &'a str)>,
    pub(crate) answer: Option<AnyMethod>,
}

impl Request<'_> {
    /// Supplies `method` if the request is for `selector`.
    pub fn offer<M: Any + Send + Sync>(&mut self, selector: Selector<M>, method: M) {
        if selector.number == self.selector {
            self.answer = Some(Box::new(method));
        }
    }

    /// Supplies what `find` makes of the name, if the request is for a [named selector](Kernel::named_selector)
    /// whose methods are `M`s.
    pub fn offer_named<M: Any + Send + Sync>(&mut self, find: impl FnOnce(&str) -> Option<M>) {
        let name = self.named.filter(|(method, _)| *method == any::TypeId::of::<M>()).map(|(_, name)| name);
        if let Some(method) = name.and_then(find) {
            self.answer = Some(Box::new(method));
        }
    }
}
