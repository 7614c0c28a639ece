//! The dispatch kernel: every operation on a value is a method, looked up by its type and a selector.
//!
//! No type is special here. Types and selectors are both made at run time; a type that has no method for
//! a selector asks its metaobject, and keeps the answer. The engines' inline paths for closures, numbers
//! and C pointers only cache what this lookup would say.

mod operations;
mod type_id;

use std::any::Any;
use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

pub use self::operations::*;
pub use self::type_id::TypeId;
use crate::{Thread, Value};

/// The name of an operation whose methods have the Rust type `M`.
pub struct Selector<M> {
    id: u32,
    method: PhantomData<fn() -> M>,
}

impl<M> Selector<M> {
    const fn new(id: u32) -> Self {
        Self { id, method: PhantomData }
    }
}

impl<M> Clone for Selector<M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M> Copy for Selector<M> {}

type AnyMethod = Box<dyn Any + Send + Sync>;

/// What a type asks when it has no method for a selector.
pub trait Metaobject: Any + Send + Sync {
    /// Answers the request, if the type supports the operation.
    fn resolve(&self, request: &mut Request<'_>);
}

/// A metaobject's chance to supply a method.
pub struct Request<'a> {
    selector: u32,
    member_name: Option<&'a str>,
    answer: Option<AnyMethod>,
}

impl Request<'_> {
    /// Supplies `method` if the request is for `selector`.
    pub fn offer<M: Any + Send + Sync>(&mut self, selector: Selector<M>, method: M) {
        if selector.id == self.selector {
            self.answer = Some(Box::new(method));
        }
    }

    /// Supplies what `find` makes of the name, if the request is for a member.
    pub fn offer_member<M: Member>(&mut self, find: impl FnOnce(&str) -> Option<M>) {
        if let Some(member) = self.member_name.and_then(find) {
            self.answer = Some(Box::new(Arc::new(member) as MemberMethod));
        }
    }
}

/// A type descriptor.
pub struct Type {
    name: Box<str>,
    metaobject: Option<Box<dyn Metaobject>>,
    /// Positions in [`Kernel::methods`]; `None` records that there is no method.
    methods: Mutex<FxHashMap<u32, Option<usize>>>,
}

impl Type {
    /// The name that values of this type print with.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The metaobject, if it is an `M`.
    pub fn metaobject<M: Metaobject>(&self) -> Option<&M> {
        (self.metaobject.as_deref()? as &dyn Any).downcast_ref()
    }
}

/// The types, selectors and methods of one runtime. None is ever moved or freed before the runtime is.
pub struct Kernel {
    types: boxcar::Vec<Type>,
    methods: boxcar::Vec<AnyMethod>,
    /// The member name of each selector that has one.
    selectors: boxcar::Vec<Option<Arc<str>>>,
    members: Mutex<FxHashMap<Arc<str>, Selector<MemberMethod>>>,
}

impl Kernel {
    pub(crate) fn new() -> Self {
        let kernel = Self {
            types: boxcar::Vec::new(),
            methods: boxcar::Vec::new(),
            selectors: (0..BUILT_IN_SELECTORS).map(|_| None).collect(),
            members: Mutex::default(),
        };
        for name in TypeId::BUILT_IN {
            kernel.make_type(name, None);
        }
        kernel
    }

    /// Makes a type.
    pub fn make_type(&self, name: &str, metaobject: Option<Box<dyn Metaobject>>) -> TypeId {
        TypeId(self.types.push(Type { name: name.into(), metaobject, methods: Mutex::default() }) as u32)
    }

    /// The descriptor of a type.
    #[inline]
    pub fn descriptor(&self, id: TypeId) -> &Type {
        &self.types[id.0 as usize]
    }

    /// The selector for the field or method called `name`, which is made on first use.
    pub fn member_selector(&self, name: &str) -> Selector<MemberMethod> {
        let mut members = self.members.lock();
        if let Some(&selector) = members.get(name) {
            return selector;
        }
        let name: Arc<str> = name.into();
        let selector = Selector::new(self.selectors.push(Some(name.clone())) as u32);
        members.insert(name, selector);
        selector
    }

    fn find(&self, id: TypeId, selector: u32) -> Option<&AnyMethod> {
        let descriptor = self.descriptor(id);
        // The lock is not held while the metaobject runs, since that may look up other methods.
        let known = descriptor.methods.lock().get(&selector).copied();
        let position = known.unwrap_or_else(|| {
            let member_name = self.selectors[selector as usize].as_deref();
            let mut request = Request { selector, member_name, answer: None };
            if let Some(metaobject) = &descriptor.metaobject {
                metaobject.resolve(&mut request);
            }
            let position = request.answer.map(|method| self.methods.push(method));
            *descriptor.methods.lock().entry(selector).or_insert(position)
        });
        Some(&self.methods[position?])
    }
}

/// A thread's recent lookups, direct-mapped by type and selector.
pub(crate) struct MethodCache([Cell<(u64, *const ())>; Self::ENTRIES]);

impl MethodCache {
    /// Enough for the operations of a few dozen hot types, in 4 KB.
    const ENTRIES: usize = 256;
    const EMPTY: (u64, *const ()) = (u64::MAX, ptr::null());

    pub(crate) fn new() -> Self {
        Self([const { Cell::new(Self::EMPTY) }; Self::ENTRIES])
    }

    #[inline]
    fn entry(&self, id: TypeId, selector: u32) -> &Cell<(u64, *const ())> {
        &self.0[(id.0 as usize + selector as usize * 37) % Self::ENTRIES]
    }
}

impl Thread {
    /// The method of `value`'s type for `selector`.
    #[inline]
    pub fn method<'a, M: Any>(&self, value: Value, selector: Selector<M>) -> Option<&'a M> {
        self.method_of(value.type_id(), selector)
    }

    /// The method of a type for `selector`.
    #[inline]
    pub fn method_of<'a, M: Any>(&self, id: TypeId, selector: Selector<M>) -> Option<&'a M> {
        let key = u64::from(id.0) << 32 | u64::from(selector.id);
        let entry = self.method_cache.entry(id, selector.id);
        if entry.get().0 != key {
            let method = self.runtime().kernel.find(id, selector.id).and_then(|any| any.downcast_ref::<M>());
            entry.set((key, method.map_or(ptr::null(), |method| ptr::from_ref(method).cast())));
        }
        // SAFETY: the entry was filled for this selector, so from an `M`, which lives as long as the kernel.
        unsafe { entry.get().1.cast::<M>().as_ref() }
    }

    /// Gives a type a method, replacing any that it had. No other thread may have looked that up.
    pub fn define_method<M: Any + Send + Sync>(&mut self, id: TypeId, selector: Selector<M>, method: M) {
        let kernel = &self.runtime().kernel;
        let position = kernel.methods.push(Box::new(method));
        kernel.descriptor(id).methods.lock().insert(selector.id, Some(position));
        self.method_cache.entry(id, selector.id).set(MethodCache::EMPTY);
    }

    /// The name of `value`'s type.
    pub fn type_name<'a>(&self, value: Value) -> &'a str {
        self.runtime().kernel.descriptor(value.type_id()).name()
    }
}
