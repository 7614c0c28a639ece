//! The tables of types and methods. Nothing in them moves, and a method that is replaced stays until its type
//! goes, so a lookup can hand out a plain reference. No lock is held while a metaobject runs.

use std::any::{self, Any};
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use crate::metaobject::AnyMethod;
use crate::{Metaobject, Request, Selector};

/// The source of epochs. No two kernels share one, so a cache cannot take one kernel for another.
static NEXT_EPOCH: AtomicU64 = AtomicU64::new(1);

/// The position of a type in its kernel's table. Types are numbered in the order that they are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeIndex(pub u32);

impl TypeIndex {
    /// The last ancestor of every other type.
    pub const ROOT: Self = Self(0);
    /// The numbers from this one on are for [`Kernel::insert_type`].
    pub const FIRST_REMOVABLE: Self = Self(1 << 29);
}

/// A type descriptor.
pub struct Type {
    name: Box<str>,
    pub(crate) parents: Box<[TypeIndex]>,
    pub(crate) ancestors: OnceLock<Box<[TypeIndex]>>,
    pub(crate) metaobject: Option<Box<dyn Metaobject>>,
    methods: Mutex<Methods>,
}

/// The maps go from a selector to a position in `kept`.
#[derive(Default)]
struct Methods {
    defined: FxHashMap<u64, usize>,
    /// What the metaobject has said, which may be that there is no method.
    answered: FxHashMap<u64, Option<usize>>,
    /// How often those have been forgotten. An answer that was begun before that is not kept.
    generation: u64,
    kept: Vec<AnyMethod>,
}

impl Methods {
    fn keep(&mut self, method: AnyMethod) -> usize {
        self.kept.push(method);
        self.kept.len() - 1
    }
}

impl Type {
    fn new(name: &str, parents: &[TypeIndex], metaobject: Option<Box<dyn Metaobject>>) -> Self {
        let (ancestors, methods) = Default::default();
        Self { name: name.into(), parents: parents.into(), ancestors, metaobject, methods }
    }

    /// The name that the type was made with.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The metaobject, if it is an `M`.
    #[inline]
    pub fn metaobject<M: Metaobject>(&self) -> Option<&M> {
        (self.metaobject.as_deref()? as &dyn Any).downcast_ref()
    }

    fn kept(&self, position: usize) -> &(dyn Any + Send + Sync) {
        // SAFETY: the method is in a box of its own, which is neither changed nor dropped before the type is.
        unsafe { &*ptr::from_ref(&*self.methods.lock().kept[position]) }
    }

    fn defined(&self, selector: u64) -> Option<&(dyn Any + Send + Sync)> {
        let position = *self.methods.lock().defined.get(&selector)?;
        Some(self.kept(position))
    }
}

type Name = (any::TypeId, Arc<str>);

#[derive(Default)]
struct Names {
    selectors: FxHashMap<Name, u64>,
    of_selectors: FxHashMap<u64, Name>,
    types: FxHashMap<Box<str>, TypeIndex>,
}

/// A set of types with their methods, which any number of threads may use and change.
///
/// Its functions panic if they are given an index that is not one of its types.
pub struct Kernel {
    types: boxcar::Vec<Type>,
    removable: RwLock<FxHashMap<TypeIndex, Box<Type>>>,
    names: Mutex<Names>,
    /// Changes whenever a lookup might give another answer.
    pub(crate) epoch: AtomicU64,
}

impl Kernel {
    /// A kernel that has only [`TypeIndex::ROOT`], under this name.
    pub fn new(root: &str) -> Self {
        let kernel = Self {
            types: boxcar::Vec::new(),
            removable: RwLock::default(),
            names: Mutex::default(),
            epoch: AtomicU64::new(0),
        };
        kernel.advance();
        kernel.make_type_with_ancestors(root, &[], None);
        kernel
    }

    /// Makes a type.
    pub fn make_type(&self, name: &str, metaobject: Option<Box<dyn Metaobject>>) -> TypeIndex {
        self.make_subtype(name, &[], metaobject)
    }

    /// Makes a type that inherits from `parents`. Its ancestors are in the order of [`Kernel::linearize`]; if there
    /// is no such order, they are depth first, with each that is shared in its last place.
    pub fn make_subtype(
        &self,
        name: &str,
        parents: &[TypeIndex],
        metaobject: Option<Box<dyn Metaobject>>,
    ) -> TypeIndex {
        let index = self.types.push(Type::new(name, parents, metaobject));
        assert!(
            index < TypeIndex::FIRST_REMOVABLE.0 as usize,
            "memory runs out before the numbers of types do"
        );
        TypeIndex(index as u32)
    }

    /// Makes a type that inherits from just these types, in this order.
    pub fn make_type_with_ancestors(
        &self,
        name: &str,
        ancestors: &[TypeIndex],
        metaobject: Option<Box<dyn Metaobject>>,
    ) -> TypeIndex {
        let index = self.make_type(name, metaobject);
        self.descriptor(index).ancestors.get_or_init(|| ancestors.into());
        index
    }

    /// The same for a type that can be removed, under a number that the caller chooses and no type has.
    pub fn insert_type(
        &self,
        index: TypeIndex,
        name: &str,
        ancestors: &[TypeIndex],
        metaobject: Option<Box<dyn Metaobject>>,
    ) {
        let mut removable = self.removable.write();
        assert!(index >= TypeIndex::FIRST_REMOVABLE && !removable.contains_key(&index));
        let descriptor =
            Type { ancestors: OnceLock::from(Box::from(ancestors)), ..Type::new(name, &[], metaobject) };
        removable.insert(index, Box::new(descriptor));
    }

    /// Frees a type that was inserted, with its methods.
    ///
    /// # Safety
    /// No thread may be looking anything up in it, or go on to use its descriptor or one of its methods.
    pub unsafe fn remove_type(&self, index: TypeIndex) {
        let _dropped_when_unlocked = self.removable.write().remove(&index);
        self.advance();
    }

    /// The one type that `key` stands for, which `make` makes on first use. With a key that spells a family and its
    /// parameters, this gives parameterized types.
    pub fn intern_type(&self, key: &str, make: impl FnOnce() -> TypeIndex) -> TypeIndex {
        let known = self.names.lock().types.get(key).copied();
        known.unwrap_or_else(|| {
            let made = make();
            *self.names.lock().types.entry(key.into()).or_insert(made)
        })
    }

    /// Whether `index` is one of this kernel's types.
    pub fn has_type(&self, index: TypeIndex) -> bool {
        self.types.get(index.0 as usize).is_some() || self.removable.read().contains_key(&index)
    }

    /// The descriptor of a type.
    #[inline]
    pub fn descriptor(&self, index: impl Into<TypeIndex>) -> &Type {
        let index = index.into();
        self.types.get(index.0 as usize).unwrap_or_else(|| self.removable_descriptor(index))
    }

    #[cold]
    fn removable_descriptor(&self, index: TypeIndex) -> &Type {
        // SAFETY: it is in a box of its own, and whoever removes it promises that it is not in use.
        unsafe { &*ptr::from_ref(&*self.removable.read()[&index]) }
    }

    /// The selector called `name` whose methods are `M`s, which is made on first use. Metaobjects get to see its name.
    pub fn named_selector<M: Any>(&self, name: &str) -> Selector<M> {
        let Names { selectors, of_selectors, .. } = &mut *self.names.lock();
        Selector::numbered(*selectors.entry((any::TypeId::of::<M>(), name.into())).or_insert_with_key(
            |name| {
                let number = Selector::<M>::new().number;
                of_selectors.insert(number, name.clone());
                number
            },
        ))
    }

    /// Gives a type and its subtypes a method, in place of any that it had. Every thread's next lookup sees it.
    pub fn define<M: Any + Send + Sync>(
        &self,
        index: impl Into<TypeIndex>,
        selector: Selector<M>,
        method: M,
    ) {
        let mut methods = self.descriptor(index).methods.lock();
        let position = methods.keep(Box::new(method));
        methods.defined.insert(selector.number, position);
        self.advance();
    }

    /// Takes back what [`Kernel::define`] gave a type, and says whether it had given anything.
    pub fn undefine<M>(&self, index: impl Into<TypeIndex>, selector: Selector<M>) -> bool {
        let was_defined = self.descriptor(index).methods.lock().defined.remove(&selector.number).is_some();
        self.advance();
        was_defined
    }

    /// Has the type's metaobject asked anew, by every thread.
    pub fn forget(&self, index: impl Into<TypeIndex>) {
        let mut methods = self.descriptor(index).methods.lock();
        methods.answered.clear();
        methods.generation += 1;
        self.advance();
    }

    /// The method of a type: its own, or else its metaobject's, or else the nearest ancestor's own. This takes
    /// locks, which a [`Cache`](crate::Cache) avoids.
    pub fn method<M: Any>(&self, index: impl Into<TypeIndex>, selector: Selector<M>) -> Option<&M> {
        let index = index.into();
        let descriptor = self.descriptor(index);
        match descriptor.defined(selector.number).or_else(|| self.ask(descriptor, selector.number)) {
            Some(method) => method.downcast_ref(),
            None => self.next_method(index, index, selector),
        }
    }

    /// The method that a type inherits from the ancestors that come after `owner`, which is itself or one of them.
    pub fn next_method<M: Any>(
        &self,
        index: TypeIndex,
        owner: TypeIndex,
        selector: Selector<M>,
    ) -> Option<&M> {
        let ancestors = self.ancestors(index);
        let start =
            if owner == index { 0 } else { ancestors.iter().position(|&ancestor| ancestor == owner)? + 1 };
        ancestors[start..]
            .iter()
            .find_map(|&ancestor| self.descriptor(ancestor).defined(selector.number))?
            .downcast_ref()
    }

    fn ask<'a>(&self, descriptor: &'a Type, selector: u64) -> Option<&'a (dyn Any + Send + Sync)> {
        let metaobject = descriptor.metaobject.as_ref()?;
        let (known, generation) = {
            let methods = descriptor.methods.lock();
            (methods.answered.get(&selector).copied(), methods.generation)
        };
        let position = known.unwrap_or_else(|| {
            let name = self.names.lock().of_selectors.get(&selector).cloned();
            let named = name.as_ref().map(|(method, name)| (*method, &**name));
            let mut request = Request { selector, named, answer: None };
            metaobject.resolve(&mut request);
            let mut methods = descriptor.methods.lock();
            let position = request.answer.map(|method| methods.keep(method));
            if methods.generation == generation {
                *methods.answered.entry(selector).or_insert(position)
            } else {
                position
            }
        });
        Some(descriptor.kept(position?))
    }

    /// No epoch comes twice, so whichever store is last, it differs from all that were read before this change.
    fn advance(&self) {
        self.epoch.store(NEXT_EPOCH.fetch_add(1, Ordering::AcqRel), Ordering::Release);
    }
}
