//! Makes objects of Scheme's values, for the length of a call.

use esh_glue::cxx::{Role, Trait, special};

use super::class::{Class, Route};
use super::invoke::Storage;
use super::overload::Slot;
use super::primitives::Moved;
use super::rank::{self, Argument};
use super::upcall::Target;
use super::{member, object};
use crate::c::convert::sequence;
use crate::c::owner::Owner;
use crate::c::pointer::{Bounds, Pointer};
use crate::c::{Address, Destination, Kind, Type};
use crate::object::{Bytevector, Owned, Pair};
use crate::{Error, ErrorKind, Result, Thread, Value};

/// The objects that were made for a call's arguments. As in C++, they last until it is over.
///
/// They are in lists of Scheme's, the latest first, so that a collection finds them.
pub(super) struct Temporaries {
    objects: Value,
    /// Those that stand in for `&out`.
    outputs: Value,
}

impl Temporaries {
    /// Does `work`, and then destroys its temporaries however it ended.
    #[inline]
    pub fn during<T>(
        thread: &mut Thread,
        work: impl FnOnce(&mut Thread, &mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut temporaries = Self { objects: Value::NULL, outputs: Value::NULL };
        let mut outcome = work(thread, &mut temporaries);
        for pair in temporaries.objects.pairs() {
            let destroyed = thread
                .dereference(pair.car())
                .and_then(|object| object::storage(thread, object)?.destroy(thread));
            outcome = outcome.and_then(|result| destroyed.map(|()| result));
        }
        outcome
    }

    /// The address of a temporary of type `ty`, which `construct` makes.
    pub fn make(
        &mut self,
        thread: &mut Thread,
        ty: Type,
        construct: impl FnOnce(&mut Thread, &mut Self, Storage) -> Result<()>,
    ) -> Result<Address> {
        let object = object::allocate(thread, ty, ty.known_size()?)?;
        let (storage, pointer) = (object::storage(thread, object)?, thread.pack(object)?);
        construct(thread, self, storage)?;
        self.objects = thread.cons(pointer, self.objects);
        Ok(object.address)
    }

    /// Lets the strings that pass a test outlive the call, and gives them as owned pointers.
    pub fn spare_texts(
        &mut self,
        thread: &mut Thread,
        passes: impl Fn(Pointer, &[u8]) -> bool,
    ) -> Result<Vec<Pointer>> {
        let (mut spared, mut others) = (Vec::new(), Vec::new());
        for value in self.objects.elements()? {
            let object = thread.dereference(value)?;
            match super::text::bytes_of(thread, object)? {
                Some(bytes) if passes(object, bytes) => {
                    let storage = object::storage(thread, object)?;
                    spared.push(thread.house(
                        object,
                        object.pointee.known_size()?,
                        storage.destructor,
                        Value::NULL,
                    )?);
                }
                _ => others.push(value),
            }
        }
        self.objects = thread.list(&others);
        Ok(spared)
    }

    /// Lets the string that `address` points into outlive the call, if there is one.
    #[inline]
    pub fn spare_text_at(&mut self, thread: &mut Thread, address: Address) -> Result<Option<Owned<Owner>>> {
        if self.objects == Value::NULL {
            return Ok(None);
        }
        let is_inside = |object: Pointer, bytes: &[u8]| {
            object.address == address || address.wrapping_sub(bytes.as_ptr().addr()) <= bytes.len()
        };
        Ok(self.spare_texts(thread, is_inside)?.pop().and_then(|text| text.bounds.owner))
    }

    /// `result`, and then what each `&out` has come to hold.
    #[inline]
    pub fn with_outputs(&self, thread: &mut Thread, result: Option<Value>) -> Result<Value> {
        if self.outputs == Value::NULL {
            return Ok(result.unwrap_or(Value::UNSPECIFIED));
        }
        let content = |output: Value| thread.dereference(output)?.element(0)?.load(thread);
        let values: Vec<_> = result
            .map(Ok)
            .into_iter()
            .chain(self.outputs.elements()?.into_iter().rev().map(content))
            .collect::<Result<_>>()?;
        thread.values(&values)
    }

    /// What to give a thunk for `value`, which suits `slot`. If it `is_kept`, it lives while C++ can reach it.
    pub fn convert(&mut self, thread: &mut Thread, value: Value, slot: Slot, is_kept: bool) -> Result<Value> {
        let void = thread.runtime().c_types.plain(Kind::Void);
        let address = match (slot.target(), slot.record()) {
            (Some(target), _) if value == Value::OUT => {
                let output = match target.class() {
                    Some(class) => object::construct(thread, class, &[])?,
                    // There is exactly one byte behind a reference to one.
                    None if slot.is_reference() => thread.allocate_c(target, 1)?,
                    None => thread.output(target, slot.bound).map(|place| Pointer {
                        address: place.address,
                        pointee: place.ty,
                        bounds: Bounds::UNKNOWN,
                    })?,
                };
                let pointer = thread.pack(output)?;
                self.outputs = thread.cons(pointer, self.outputs);
                output.address
            }
            (_, Some(record)) => self.address_of(thread, value, slot, record, is_kept)?,
            _ => return thread.untyped(Moved::strip(value)),
        };
        thread.foreign_pointer(address, void)
    }

    /// The address of an object of type `record` that stands for `value`.
    pub fn address_of(
        &mut self,
        thread: &mut Thread,
        value: Value,
        slot: Slot,
        record: Type,
        is_kept: bool,
    ) -> Result<Address> {
        let source = thread.unpack(Moved::strip(value)).map(Pointer::unreleased).transpose()?;
        if let Some(source) = source
            && let Some(address) = thread.upcast(source.address, source.pointee, record)?
        {
            if is_kept {
                thread.lend(source);
            }
            return Ok(address);
        }
        match record.class() {
            _ if !slot.is_reference() && !slot.is_object() => {
                thread.address_for(value, Destination { ty: slot.ty, pointee: record })
            }
            _ if rank::of_wrapped(Argument::of(thread, value), slot).is_some() => {
                let inner = member::pointed_to(thread, Moved::strip(value))?;
                self.address_of(thread, inner, slot, record, is_kept)
            }
            Some(class) if slot.takes_temporary() => self.make(thread, record, |thread, this, storage| {
                this.convert_into(thread, value, class, storage)
            }),
            _ => Err(Error::wrong_type(&record.to_string(), value)),
        }
    }

    /// Makes an object of `class` from `value`, as C++ would without being told to.
    pub fn convert_into(
        &mut self,
        thread: &mut Thread,
        value: Value,
        class: &'static Class,
        storage: Storage,
    ) -> Result<()> {
        let mut build = |thread: &mut Thread, name: &str, values: &[Value]| {
            class.special(name)?.construct(thread, values, self, storage)
        };
        match class.role {
            Role::None => class.converters()?.construct(thread, &[value], self, storage),
            _ if rank::of_role(thread, value, class, true).is_none() => {
                Err(Error::wrong_type(class.name(), value))
            }
            Role::Text { .. } => class.make_text(thread, storage.address, value),
            Role::Collection(_) | Role::Map(..) => {
                build(thread, special::BASIC, &[])?;
                self.fill(thread, value, class, storage.address)
                    .or_else(|error| storage.destroy(thread).and(Err(error)))
            }
            Role::Pair(..) => build(thread, special::FROM, &parts(value)?),
            Role::Optional(ty)
                if rank::rank(thread, value, Slot::value(ty), true).is_some()
                    && (value.is_true() || matches!(ty.kind, Kind::Scalar(_))) =>
            {
                build(thread, special::FROM, &[value])
            }
            _ if !value.is_true() => build(thread, special::BASIC, &[]),
            Role::Unique(ty) => {
                let object = for_deletion(thread, Moved::strip(value), ty)?;
                build(thread, special::FROM, &[object])
            }
            Role::Function(_) => {
                let target = Target::of_function(thread, value, class)?;
                build(thread, special::FROM, &[target])
            }
            _ => build(thread, special::FROM, &[Moved::strip(value)]),
        }
    }

    fn fill(
        &mut self,
        thread: &mut Thread,
        elements: Value,
        class: &'static Class,
        address: Address,
    ) -> Result<()> {
        let (add, container) = (class.special(special::ADD)?, thread.foreign_pointer(address, class.ty())?);
        let is_signed = matches!(class.role, Role::Collection(ty) if matches!(ty.kind, Kind::Scalar(scalar) if scalar.is_signed()));
        let number =
            |&byte: &u8| Value::fixnum(if is_signed { byte.cast_signed().into() } else { byte.into() });
        let bytes = elements.to::<Bytevector>().map(|bytes| bytes.as_slice().iter().map(number).collect());
        for (index, element) in
            bytes.or_else(|| sequence(elements)).unwrap_or_default().into_iter().enumerate()
        {
            let values: &[Value] = match class.role {
                Role::Map(..) => &parts(element).map(|[key, item]| [container, key, item])?,
                _ => &[container, element],
            };
            let added =
                add.choose(thread, values).and_then(|choice| add.run(thread, &choice, values, self, None));
            added.map_err(|error| error.about(format_args!("element {index}")))?;
        }
        Ok(())
    }
}

fn parts(pair: Value) -> Result<[Value; 2]> {
    pair.expect::<Pair>().map(|pair| [pair.car(), pair.cdr()])
}

/// A pointer to the object `value` that C++ may `delete` as a `base`. An instance of a subclass allows that where it
/// is. Any other object of Scheme's is moved into memory from `new`, and released.
fn for_deletion(thread: &mut Thread, value: Value, base: Type) -> Result<Value> {
    let pointer = thread.dereference(value)?;
    let owner = thread.resident_at(pointer.address);
    let whole = owner.map_or(Ok(pointer), |owner| thread.dereference(owner.pointer))?;
    let is_instance = owner.is_some_and(|owner| Target::of_instance(owner).is_some());
    let is_whole = !is_instance && whole.pointee.is_compatible(&base);
    let refusal = |reason: &str| {
        Err(Error::new(ErrorKind::Type, format!("a std::unique_ptr cannot own this, {reason}:")).with(value))
    };
    if thread.runtime().collector.extent(pointer.address).is_none() {
        refusal("unless it is told to by c-new")
    } else if Route::between(whole.pointee, base).is_none()
        || pointer.bounds.owner.map(Owned::value) != owner.map(Owned::value) && pointer.bounds.owner.is_some()
    {
        refusal("which is part of another object")
    } else if !is_whole && !base.class().is_some_and(|class| class.is(Trait::VirtualDestructor)) {
        refusal(&format!("since the destructor of {base} is not virtual"))
    } else if is_instance {
        Ok(value)
    } else {
        let source = thread.pack(whole)?;
        let source = if whole.pointee.is_class() { Moved::mark(thread, source) } else { source };
        let moved = object::new_for_cxx(thread, whole.pointee, &[source])?;
        owner.map_or(Ok(()), |owner| thread.release(owner)).map(|()| moved)
    }
}
