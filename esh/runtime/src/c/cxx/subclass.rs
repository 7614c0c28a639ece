//! Classes that Scheme derives. All those of one base share a [`Shim`], which asks Scheme for each virtual function
//! that the class overrides, so making a class compiles nothing and it is collected like any value.

use esh_glue::cxx::{self, Entity, SUBCLASS_REQUEST, Trait, special};
use esh_macros::primitive;
use parking_lot::Mutex;

use super::callee::{Callee, Purpose};
use super::class::Class;
use super::convert::Temporaries;
use super::invoke::Storage;
use super::object;
use super::overload::{Group, Overload, Slot};
use super::upcall::{Receiver, Target};
use crate::c::pointer::Pointer;
use crate::c::{Address, Type};
use crate::object::{Bytevector, Keyword, Owned, Resident, Symbol, Vector};
use crate::{Error, ErrorKind, Result, Thread, TypeId, Value};

/// The class that the importer derived from a base.
pub(super) struct Shim {
    base: &'static Class,
    constructors: &'static Callee,
    pub virtuals: Vec<Virtual>,
    size: usize,
    attach: Address,
    destructor: Address,
    /// The type of `self` in a class at each depth below the base, which is how `c++-super` knows where it is.
    levels: Mutex<Vec<Type>>,
}

pub(super) struct Virtual {
    pub name: String,
    pub inherited: &'static Overload,
    pub result: Slot,
    /// It alone, to make a callee of.
    group: &'static Group,
}

/// What `c++-subclass` gives.
pub(in crate::c) struct Subclass {
    pub(super) shim: &'static Shim,
    parent: Option<Owned<Subclass>>,
    /// The type of its instances.
    pub ty: Type,
    /// For each virtual function, its own procedure or `#f`.
    procedures: Vector,
    /// For each, whether it or a parent has one.
    overrides: Bytevector,
}

impl Resident for Subclass {
    const TYPE: TypeId = TypeId::CXX_CLASS;
    const EXPECTED: &str = "a class from c++-subclass";
}

impl Shim {
    fn load(thread: &mut Thread, base: &'static Class) -> Result<Self> {
        let failure = |reason: String| {
            Error::new(ErrorKind::Type, format!("cannot derive from {}: {reason}", base.name()))
        };
        if !base.is(Trait::Polymorphic) || base.is(Trait::Final) {
            return Err(failure(
                if base.is(Trait::Final) { "it is final" } else { "it has no virtual functions" }.to_owned(),
            ));
        } else if base.loaded_entity(special::SUBCLASS)?.is_none() {
            thread
                .runtime()
                .instantiate(&format!("{SUBCLASS_REQUEST}{}", base.name()), None)
                .map_err(failure)?;
        }
        let Some((module, Entity::Subclass(described))) = base.loaded_entity(special::SUBCLASS)? else {
            return Err(failure("its header has changed".to_owned()));
        };
        let virtuals = described.virtuals.into_iter().map(|function| {
            let group = Group::load(
                module,
                &function.name,
                cxx::Functions { overloads: vec![function.inherited], ..Default::default() },
            )?;
            Ok(Virtual {
                result: Slot::load(module, &function.result)?,
                name: function.name,
                inherited: &group.overloads[0],
                group,
            })
        });
        let (constructors, mut size) = (Group::load(module, base.name(), described.constructors)?, 0usize);
        let measure = thread.thunk(module, described.measure)?;
        // SAFETY: that thunk takes a place for the size.
        unsafe { thread.run_thunk(measure, [&raw mut size as Address, 0, 0, 0]) }?;
        Ok(Self {
            base,
            constructors: Callee::new(base.name(), "", vec![constructors], Purpose::Function)
                .keep(thread.runtime()),
            virtuals: virtuals.collect::<Result<_>>()?,
            size,
            attach: thread.thunk(module, described.attach)?,
            destructor: thread.thunk(module, described.destructor)?,
            levels: Mutex::default(),
        })
    }

    fn level(&self, depth: usize) -> Type {
        let mut levels = self.levels.lock();
        while levels.len() <= depth {
            let name = format!("{}{}", "subclass of ".repeat(levels.len() + 1), self.base.name());
            levels.push(self.base.runtime().c_types.named(self.base.ty(), &name, None));
        }
        levels[depth]
    }

    /// The declarations of the virtual functions that pass a test, a line each.
    fn listing(&self, passes: impl Fn(usize, &Virtual) -> bool) -> String {
        let chosen = self.virtuals.iter().enumerate().filter(|(index, function)| passes(*index, function));
        chosen.map(|(_, function)| format!("\n  {}", function.inherited.description.declaration)).collect()
    }
}

impl Subclass {
    fn lineage(this: Owned<Self>) -> impl Iterator<Item = Owned<Self>> {
        std::iter::successors(Some(this), |class| class.parent)
    }

    /// The procedure that it or a parent has for a virtual function, and `instance` as that class's `self`.
    pub(super) fn find(
        this: Owned<Self>,
        thread: &mut Thread,
        index: usize,
        instance: Value,
    ) -> Result<Option<(Value, Value)>> {
        let Some(class) = Self::lineage(this).find(|class| class.procedures.as_slice()[index].is_true())
        else {
            return Ok(None);
        };
        let pointer = thread.dereference(instance)?;
        let instance = if pointer.pointee == class.ty {
            instance
        } else {
            thread.pack(Pointer { pointee: class.ty, ..pointer })?
        };
        Ok(Some((class.procedures.as_slice()[index], instance)))
    }

    /// What `c-new` gives. After the arguments of the constructor, keywords give the state and fields.
    pub(super) fn instantiate(this: Owned<Self>, thread: &mut Thread, values: &[Value]) -> Result<Value> {
        let shim = this.shim;
        let undefined = shim.listing(|index, function| {
            function.inherited.description.thunk.is_none() && this.overrides.as_slice()[index] == 0
        });
        if !undefined.is_empty() {
            return Err(Error::new(
                ErrorKind::Type,
                format!(
                    "this subclass of {} leaves pure virtual functions undefined:{undefined}",
                    shim.base.name()
                ),
            ));
        }
        let (arguments, options) = values.split_at(
            values.iter().position(|value| value.to::<Keyword>().is_some()).unwrap_or(values.len()),
        );
        let target = Target::new(thread, Receiver::Instance(this), shim.virtuals.len())?;
        let object = object::allocate(thread, this.ty, shim.size)?;
        let object = Temporaries::during(thread, |thread, temporaries| {
            shim.constructors.construct(
                thread,
                arguments,
                temporaries,
                Storage { address: object.address, destructor: Some(shim.destructor) },
            )?;
            let lenders = object::lenders(thread, arguments, temporaries)?
                .into_iter()
                .filter_map(|lender| lender.bounds.owner);
            let kept = thread
                .list(&[target.value()].into_iter().chain(lenders.map(Owned::value)).collect::<Vec<_>>());
            thread.house(object, shim.size, Some(shim.destructor), kept)
        })?;
        let (instance, owner) = (
            thread.pack(object)?,
            object.bounds.owner.ok_or_else(|| Error::wrong_type("an owned object", Value::FALSE))?,
        );
        target.slots.set(Target::INSTANCE, instance);
        thread.lend(object);
        if !thread.runtime().scans_c_memory {
            thread.runtime().pin(owner.value());
        }
        let is_destroyed = std::ptr::from_ref(&owner.is_released).addr();
        // SAFETY: those are what the thunk takes, and the object keeps them alive through its owner.
        unsafe {
            thread.run_thunk(
                shim.attach,
                [object.address, target.value().payload(), this.overrides.address(), is_destroyed],
            )
        }?;
        for option in options.chunks(2) {
            match (option[0].to().map(Keyword::name), option) {
                (Some("state"), &[_, state]) => _ = target.slots.set(Target::STATE, thread.untyped(state)?),
                _ => object::initialize_fields(thread, object, shim.base, option)?,
            }
        }
        Ok(instance)
    }
}

/// A class that derives from `base`. Each clause is a list of a function's name, its parameters and a procedure.
#[primitive("%c++-subclass")]
fn subclass(thread: &mut Thread, base: Value, clauses: &[Value]) -> Result<Owned<Subclass>> {
    derive(thread, base, clauses).map_err(|error| error.within("c++-subclass"))
}

fn derive(thread: &mut Thread, base: Value, clauses: &[Value]) -> Result<Owned<Subclass>> {
    let parent = base.to::<Owned<Subclass>>();
    let class = thread
        .c_type(base)?
        .class()
        .ok_or_else(|| Error::wrong_type("a class that has virtual functions", base))?;
    let shim = class.shim.get_or_try_init(|| Shim::load(thread, class))?;
    let (procedures, overrides) = (
        thread.make_vector(shim.virtuals.len(), Value::FALSE)?,
        thread.make_bytevector(shim.virtuals.len())?,
    );
    parent.inspect(|parent| overrides.as_mut_slice().copy_from_slice(parent.overrides.as_slice()));
    for clause in clauses {
        let &[name, parameters, procedure] = &*clause.elements()? else {
            return Err(Error::wrong_type("a clause", *clause));
        };
        let (name, required, has_rest) =
            (name.expect::<Symbol>()?.name(), parameters.pairs().count(), parameters.elements().is_err());
        let is_named = |function: &Virtual| function.name == name;
        let matches = |&index: &usize| {
            let count = shim.virtuals[index].inherited.prototype.parameters.len() - 1;
            is_named(&shim.virtuals[index]) && (count == required || has_rest && count > required)
        };
        let indexes: Vec<_> = (0..shim.virtuals.len()).filter(matches).collect();
        if indexes.is_empty() {
            let is_known = shim.virtuals.iter().any(is_named);
            let listing = shim.listing(|_, function| !is_known || is_named(function));
            let count = if is_known {
                format!(" with {required} parameter{} after self", if required == 1 { "" } else { "s" })
            } else {
                String::new()
            };
            return Err(Error::new(
                ErrorKind::Type,
                format!(
                    "{} has no virtual function {name}{count} to override; it has:{listing}",
                    class.name()
                ),
            ));
        }
        for index in indexes {
            if procedures.as_slice()[index].is_true() {
                return Err(Error::new(
                    ErrorKind::Type,
                    format!("two clauses override:{}", shim.listing(|own, _| own == index)),
                ));
            }
            procedures.set(index, procedure);
            overrides.as_mut_slice()[index] = 1;
        }
    }
    let ty = shim.level(parent.map_or(0, |parent| Subclass::lineage(parent).count()));
    Ok(thread.own(Subclass { shim, parent, ty, procedures, overrides }))
}

/// The target and the class of the instance that `object` is, through whatever pointer it came.
fn instance(thread: &Thread, object: Value) -> Result<(Owned<Target>, Owned<Subclass>)> {
    let target = thread.resident_at(thread.dereference(object)?.address).and_then(Target::of_instance);
    let found = target.and_then(|target| {
        if let Receiver::Instance(class) = target.receiver { Some((target, class)) } else { None }
    });
    found.ok_or_else(|| Error::wrong_argument(0, "an instance of a class from c++-subclass", object))
}

/// Calls the function `name` that the class of the running override inherits.
#[primitive("c++-super")]
fn call_inherited(thread: &mut Thread, object: Value, name: Symbol, arguments: &[Value]) -> Result<Value> {
    let ((target, class), name) = (instance(thread, object)?, name.name());
    let (shim, level) = (class.shim, thread.dereference(object)?.pointee);
    let class = Subclass::lineage(class).find(|class| class.ty == level).unwrap_or(class);
    let instance = target.slots.as_slice()[Target::INSTANCE];
    let values = thread.vector(&[&[instance], arguments].concat())?;
    let callee = shim.base.record.callee(&format!("(inherited) {name}"), || {
        let groups =
            shim.virtuals.iter().filter(|function| function.name == name).map(|function| function.group);
        Ok(Callee::new(name, "", groups.collect(), Purpose::Method))
    })?;
    if callee.is_empty() {
        return Err(Error::new(
            ErrorKind::Type,
            format!("{} has no virtual function {name}", shim.base.name()),
        ));
    }
    let choice = callee.choose(thread, values.as_slice())?;
    let index = shim.virtuals.iter().position(|function| std::ptr::eq(function.inherited, choice.overload));
    match class
        .parent
        .zip(index)
        .map(|(parent, index)| Subclass::find(parent, thread, index, instance))
        .transpose()?
        .flatten()
    {
        Some((procedure, this)) => {
            let arguments = thread.all_untyped(arguments)?;
            thread.tail_call(procedure, &[&[this], &arguments[..]].concat())
        }
        None => callee.call_chosen(thread, &choice, values.as_slice()),
    }
}

/// What Scheme keeps with an instance of a subclass: at first `#f`, or what `c-new` was given as `#:state`.
#[primitive("c++-state", setter = "%c++-set-state!")]
fn state(thread: &Thread, object: Value) -> Result<Value> {
    Ok(instance(thread, object)?.0.slots.as_slice()[Target::STATE])
}

/// Replaces that.
#[primitive("%c++-set-state!")]
fn set_state(thread: &Thread, object: Value, state: Value) -> Result<()> {
    instance(thread, object)?.0.slots.set(Target::STATE, state);
    Ok(())
}
