//! Classes: their bases, and the search for their members.

use esh_glue::cxx::{self, Entity, Position, Role, Trait, Traits, special};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::callee::Callee;
use super::overload::{Group, Prototype};
use super::subclass::Shim;
use crate::c::module::Module;
use crate::c::{Address, CType, Field, Interned, Kind, Record, Type};
use crate::{Error, ErrorKind, Result, Runtime, Thread};

/// What a record keeps for C++, whether or not it is a class.
#[derive(Default)]
pub(in crate::c) struct Extension {
    class: OnceCell<Option<Class>>,
    /// By their names, each with the number of imports that it has seen.
    callees: Mutex<FxHashMap<Box<str>, (usize, &'static Callee)>>,
}

/// A record that C could not have declared.
pub(in crate::c) struct Class {
    pub(super) record: Interned<Record>,
    pub(super) module: &'static Module,
    traits: Traits,
    bases: Vec<(Type, Position)>,
    members: Vec<String>,
    pub(super) role: Role<Type>,
    /// That of a `std::function`.
    pub(super) prototype: Option<Prototype>,
    /// The thunks of text, once they are loaded.
    pub(super) text: OnceCell<[Address; 3]>,
    pub(super) destructor: OnceCell<Option<Address>>,
    pub(super) shim: OnceCell<Shim>,
}

/// The way from an object to one of its bases.
#[derive(Clone, Default)]
pub(super) struct Route {
    steps: Vec<(&'static Class, Type, Position)>,
    /// Whether there is another such base.
    is_ambiguous: bool,
}

impl CType {
    /// Whether it is a class of C++, whose operations only the runtime knows.
    pub fn is_class(&self) -> bool {
        self.class().is_some()
    }

    #[inline]
    pub(in crate::c) fn class(&self) -> Option<&'static Class> {
        if let Kind::Record(record) = self.kind { record.class() } else { None }
    }

    /// Whether it is a record that C++ declared, which may be a plain one.
    pub(in crate::c) fn is_of_cxx(&self) -> bool {
        matches!(self.kind, Kind::Record(record) if record.module().is_cxx())
    }

    /// Whether its bytes may be copied, and need no destructor.
    pub(in crate::c) fn is_trivial(&self) -> bool {
        match self.kind {
            Kind::Array(element, _) => element.is_trivial(),
            _ => self.class().is_none_or(|class| class.is(Trait::Trivial)),
        }
    }
}

impl Interned<Record> {
    #[inline]
    pub(in crate::c) fn class(self) -> Option<&'static Class> {
        self.get().extension.class.get_or_init(|| Class::load(self).ok().flatten()).as_ref()
    }

    /// How C++ names it.
    pub(super) fn name(self) -> &'static str {
        cxx::class_name(self.identity().0)
    }

    /// Its definition, which another import may have if its own only declares it.
    pub(super) fn completed(self) -> Self {
        let others = self.module().runtime().cxx_imports().rev().filter(|_| !self.identity().1);
        let mut types = others.filter_map(|module| module.type_named(self.name()));
        types
            .find_map(|ty| {
                if let Kind::Record(record) = ty.kind { record.identity().1.then_some(record) } else { None }
            })
            .unwrap_or(self)
    }

    /// The callee that is kept for it as `key`, or else the one that `make` gives.
    pub(super) fn callee(self, key: &str, make: impl FnOnce() -> Result<Callee>) -> Result<&'static Callee> {
        let (callees, runtime) = (&self.get().extension.callees, self.module().runtime());
        // Only the operators can get more overloads.
        let imports = if cxx::is_operator(key) { runtime.module_count() } else { 0 };
        if let Some(&(_, callee)) = callees.lock().get(key).filter(|(seen, _)| *seen == imports) {
            return Ok(callee);
        }
        let callee = make()?.keep(runtime);
        callees.lock().insert(key.into(), (imports, callee));
        Ok(callee)
    }
}

impl Class {
    fn load(record: Interned<Record>) -> Result<Option<Self>> {
        let module = record.module();
        let described = module
            .is_cxx()
            .then(|| module.cxx_entity(&cxx::member(record.name(), special::CLASS)))
            .transpose()?;
        let Some(Some(Entity::Class(cxx::Class { traits, bases, members, role }))) = described else {
            return Ok(None);
        };
        let prototype = if let Role::Function(prototype) = &role {
            Some(Prototype::load(module, prototype)?)
        } else {
            None
        };
        Ok(Some(Self {
            record,
            module,
            traits,
            bases: bases
                .into_iter()
                .map(|base| Ok((module.ty(base.ty)?, base.position)))
                .collect::<Result<_>>()?,
            members,
            role: role.try_map(|ty| module.ty(ty))?,
            prototype,
            text: OnceCell::new(),
            destructor: OnceCell::new(),
            shim: OnceCell::new(),
        }))
    }

    pub(super) fn is(&self, fact: Trait) -> bool {
        self.traits.has(fact)
    }

    pub(super) fn ty(&self) -> Type {
        self.record.ty()
    }

    pub(super) fn name(&self) -> &'static str {
        self.record.name()
    }

    pub(super) fn runtime(&self) -> &'static Runtime {
        self.module.runtime()
    }

    /// Whether it is the standard library's, or made from a template.
    pub(super) fn is_generic(&self) -> bool {
        self.name().starts_with("std::") || self.name().contains('<')
    }

    /// The direct ones.
    pub fn bases(&self) -> impl Iterator<Item = Type> {
        self.bases.iter().map(|&(ty, _)| ty)
    }

    /// The names of its methods, with those that it inherits.
    pub fn method_names(&self) -> Vec<String> {
        let inherited = self.bases().filter_map(|base| base.class()).flat_map(Self::method_names);
        self.members.iter().filter(|name| !name.contains(' ')).cloned().chain(inherited).collect()
    }

    /// Whether it or a base has a function whose name passes a test.
    pub(super) fn has_member_that(&self, passes: &dyn Fn(&str) -> bool) -> bool {
        self.members.iter().any(|name| passes(name))
            || self.bases().filter_map(|base| base.class()).any(|base| base.has_member_that(passes))
    }

    pub(super) fn has_member(&self, name: &str) -> bool {
        self.declares(name) || self.bases().filter_map(|base| base.class()).any(|base| base.has_member(name))
    }

    pub(super) fn declares(&self, name: &str) -> bool {
        self.members.binary_search_by(|own| own.as_str().cmp(name)).is_ok()
    }

    /// The nearest classes that pass a test, among this one and its bases. There are several if that is ambiguous.
    pub(super) fn nearest(&self, passes: &dyn Fn(Type) -> bool) -> Vec<Type> {
        if passes(self.ty()) {
            return vec![self.ty()];
        }
        let search = |base: Type| {
            base.class()
                .map_or_else(|| Vec::from_iter(passes(base).then_some(base)), |class| class.nearest(passes))
        };
        let mut found: Vec<Type> = Vec::new();
        for ty in self.bases().flat_map(search) {
            // A member of a derived class hides that of a virtual base, whichever way that is reached.
            if found.iter().all(|&other| Route::between(other, ty).is_none()) {
                found.retain(|&other| Route::between(ty, other).is_none());
                found.push(ty);
            }
        }
        found
    }

    /// The field `name` of a base, and the way there.
    pub(super) fn inherited_field(&self, name: &str) -> Option<(Route, Field)> {
        let field = |ty: Type| {
            if let Kind::Record(record) = ty.kind { record.declared_field(name).ok().flatten() } else { None }
        };
        let &[owner] =
            &*self.nearest(&|ty| field(ty).is_some() || ty.class().is_some_and(|class| class.declares(name)))
        else {
            return None;
        };
        Route::between(self.ty(), owner).zip(field(owner))
    }

    /// The field `name` of a base that is always at the same offset.
    pub fn fixed_field(&self, name: &str) -> Option<Field> {
        let (route, field) = self.inherited_field(name)?;
        Some(Field { offset_bits: field.offset_bits + route.offset()? * 8, ..field })
    }

    /// What some module declares as the member `name` of this very class.
    pub(super) fn loaded_entity(&self, name: &str) -> Result<Option<(&'static Module, Entity)>> {
        for module in self.runtime().cxx_modules() {
            let Some(entity) = module.cxx_entity(&cxx::member(self.name(), name))? else { continue };
            if let Some(class) = entity.class()
                && module.ty(class)?.kind == Kind::Record(self.record)
            {
                return Ok(Some((module, entity)));
            }
        }
        Ok(None)
    }

    /// The same, after compiling the members if none does.
    pub(super) fn entity(&self, name: &str) -> Result<Option<(&'static Module, Entity)>> {
        if let Some(found) = self.loaded_entity(name)? {
            return Ok(Some(found));
        }
        self.runtime()
            .instantiate(self.name(), Some(self.module))
            .map_err(|reason| Error::new(ErrorKind::Import, reason).about(self.name()))?;
        self.loaded_entity(name)
    }

    /// Its own functions called `name`. If the importer cannot list them, each call is left to the compiler.
    pub(super) fn group(&self, name: &str) -> Result<&'static Group> {
        let qualified = cxx::member(self.name(), name);
        match self.entity(name)? {
            Some((module, Entity::Functions(functions))) => Group::load(module, &qualified, functions),
            _ => Ok(Group::unknown(self.runtime(), &qualified)),
        }
    }
}

impl Route {
    /// The way from a `derived` to a `base`, which may be the same record.
    pub fn between(derived: Type, base: Type) -> Option<Self> {
        let mut routes = Vec::new();
        Self::default().search(derived, base, &mut routes);
        let is_ambiguous = routes.iter().any(|route| route.end() != routes[0].end());
        routes.into_iter().min_by_key(Self::length).map(|route| Self { is_ambiguous, ..route })
    }

    fn search(self, from: Type, base: Type, routes: &mut Vec<Self>) {
        let Kind::Record(record) = from.kind else { return };
        if from.is_compatible(&base) {
            return routes.push(self);
        }
        let Some(class) = record.class().or_else(|| record.completed().class()) else { return };
        for &(ty, position) in &class.bases {
            Self { steps: [&self.steps[..], &[(class, ty, position)]].concat(), ..Self::default() }
                .search(ty, base, routes);
        }
    }

    /// What tells one base from another of its type: the last virtual base on the way, and the offset from there.
    fn end(&self) -> (Option<Kind>, usize) {
        self.steps.iter().fold((None, 0), |(start, offset), &(_, ty, position)| match position {
            Position::Offset(more) => (start, offset + more as usize),
            Position::Virtual(_) => (Some(ty.kind), 0),
        })
    }

    pub fn length(&self) -> usize {
        self.steps.len()
    }

    /// The distance in bytes, if that is the same for every object.
    pub fn offset(&self) -> Option<usize> {
        let (start, offset) = self.end();
        (start.is_none() && !self.is_ambiguous).then_some(offset)
    }

    /// The address of the base of the object at `address`.
    pub fn follow(&self, thread: &mut Thread, address: Address) -> Result<Address> {
        if let (true, Some((class, ..)), Some((_, base, _))) =
            (self.is_ambiguous, self.steps.first(), self.steps.last())
        {
            let message = format!(
                "{base} is an ambiguous base of {}; c-cast to a class between them first",
                class.name()
            );
            return Err(Error::new(ErrorKind::Type, message));
        }
        self.steps.iter().try_fold(address, |address, &(class, _, position)| match position {
            Position::Offset(offset) => Ok(address + offset as usize),
            Position::Virtual(thunk) => {
                let (thunk, mut base) = (thread.thunk(class.module, thunk)?, 0);
                // SAFETY: this is such a thunk, and the program says that an object of its class is there.
                unsafe { thread.run_thunk(thunk, [address, &raw mut base as Address, 0, 0]) }.map(|()| base)
            }
        })
    }
}

impl Thread {
    /// The address of the `base` of the `derived` object at `address`, if it has one.
    pub(in crate::c) fn upcast(
        &mut self,
        address: Address,
        derived: Type,
        base: Type,
    ) -> Result<Option<Address>> {
        Route::between(derived, base).map(|route| route.follow(self, address)).transpose()
    }

    /// The address that C++'s cast between pointers to these types gives.
    pub(in crate::c) fn cast_address(&mut self, address: Address, from: Type, to: Type) -> Result<Address> {
        let Some(back) = Route::between(to, from) else {
            return Ok(self.upcast(address, from, to)?.unwrap_or(address));
        };
        let unfixed = || {
            Error::new(
                ErrorKind::Type,
                format!("{from} is not at one place in every {to}; use c++-dynamic-cast"),
            )
        };
        Ok(address - back.offset().ok_or_else(unfixed)?)
    }
}
