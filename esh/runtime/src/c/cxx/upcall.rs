//! The calls that C++ makes of Scheme: to a `std::function`, an override or the body of a loop, and to raise an
//! exception. All go through two callbacks of C's, so an escape from one waits until the thunk under it returns.

use std::ffi::CStr;

use esh_glue::Scalar;
use esh_glue::cxx::{Role, Trait};
use esh_macros::primitive;

use super::class::Class;
use super::convert::Temporaries;
use super::object;
use super::overload::Slot;
use super::primitives::Moved;
use super::rank;
use super::subclass::Subclass;
use crate::c::owner::Owner;
use crate::c::place::Place;
use crate::c::pointer::Pointer;
use crate::c::{Address, Kind, Parameter};
use crate::object::{Owned, Resident, Vector};
use crate::{Error, ErrorKind, Primitive, Result, Thread, TypeId, Value};

/// What C++ holds in order to make upcalls.
pub(super) struct Target {
    pub receiver: Receiver,
    /// The instance and its state, or the procedure and any container; and then what the last result of each function
    /// needs to stay valid.
    pub slots: Vector,
}

/// Each is one word. A word that was left unused would hold what the stack had, such as the target before.
pub(super) enum Receiver {
    /// The content of a `std::function` of this class.
    Function(&'static Class),
    /// The body of a loop over a container with these elements.
    Loop(&'static Slot),
    Instance(Owned<Subclass>),
}

impl Resident for Target {
    const TYPE: TypeId = TypeId::CXX_TARGET;
    const EXPECTED: &str = "the target of upcalls";
}

impl Target {
    pub const INSTANCE: usize = 0;
    pub const STATE: usize = 1;
    const PROCEDURE: usize = 0;
    const CONTAINER: usize = 1;
    const RESULTS: usize = 2;

    pub fn new(thread: &mut Thread, receiver: Receiver, functions: usize) -> Result<Owned<Self>> {
        let slots = thread.make_vector(Self::RESULTS + functions, Value::FALSE)?;
        Ok(thread.own(Self { receiver, slots }))
    }

    /// A pointer by which a `std::function` of `class` calls `procedure`. It lives as a handle does.
    pub fn of_function(thread: &mut Thread, procedure: Value, class: &'static Class) -> Result<Value> {
        let target = Self::new(thread, Receiver::Function(class), 1)?;
        target.slots.set(Self::PROCEDURE, procedure);
        let (runtime, target) = (thread.runtime(), target.value());
        if !runtime.scans_c_memory {
            runtime.pin(target);
        }
        thread.foreign_pointer(thread.hand_over(target.payload()), runtime.c_types.plain(Kind::Void))
    }

    /// One by which a loop over `container` calls `procedure`.
    pub fn of_loop(
        thread: &mut Thread,
        procedure: Value,
        container: Value,
        element: &'static Slot,
    ) -> Result<Owned<Self>> {
        let target = Self::new(thread, Receiver::Loop(element), 0)?;
        target.slots.set(Self::PROCEDURE, procedure);
        target.slots.set(Self::CONTAINER, container);
        Ok(target)
    }

    /// That of the object of `owner`, if it is an instance of a subclass.
    pub fn of_instance(owner: Owned<Owner>) -> Option<Owned<Self>> {
        owner.kept().pairs().next()?.car().to()
    }
}

impl Thread {
    pub(super) fn make_hooks(&mut self) -> Result<[Address; 2]> {
        let types = &self.runtime().c_types;
        let mut hook = |primitive: &'static Primitive, result: Kind| {
            let word = |_| Parameter {
                name: None,
                ty: types.plain(Kind::Scalar(Scalar::UnsignedLong)),
                bound: None,
                nonnull: false,
            };
            let ty =
                types.function(types.plain(result), (0..primitive.arity.required).map(word).collect(), false);
            let Kind::Function(function) = ty.kind else { unreachable!("it was made as one") };
            self.callback(primitive.value(), function, None)
                .inspect(|&address| self.runtime().keep_forever(address))
        };
        Ok([hook(&RAISE, Kind::Void)?, hook(&UPCALL, Kind::Scalar(Scalar::Bool))?])
    }
}

/// Raises the exception that a thunk has caught, given the C strings of its type and perhaps of its message.
#[primitive("%c++-raise")]
fn raise(thread: &mut Thread, ty: usize, message: usize) -> Result<()> {
    // SAFETY: only thunks call this, with C strings.
    let text = |address: Address| unsafe { CStr::from_ptr(address as *const _) }.to_string_lossy();
    let message = if message == 0 { "C++ threw an exception of type".into() } else { text(message) };
    Err(Error::new(ErrorKind::Exception, message).with(thread.intern(&text(ty))?.value()).verbatim())
}

/// Calls the function of `target` that has this `index`. The prelude of thunks says what `places` are.
#[primitive("%c++-upcall")]
fn upcall(thread: &mut Thread, target: usize, index: usize, places: usize) -> Result<bool> {
    // SAFETY: only thunks call this, with a place for each parameter.
    let place = |position: usize| unsafe { (places as *const Address).add(position).read() };
    let target: Owned<Target> = Value::typed(TypeId::CXX_TARGET, target).expect()?;
    let slot = |position: usize| target.slots.as_slice()[position];
    let (procedure, this, parameters, result, name) = match target.receiver {
        Receiver::Function(class) => {
            let prototype = class
                .prototype
                .as_ref()
                .ok_or_else(|| Error::wrong_type("a class of functions", class.ty().value()))?;
            (slot(Target::PROCEDURE), None, &prototype.parameters[..], prototype.result, class.name())
        }
        Receiver::Loop(&element) => {
            let element =
                element_of(thread, thread.dereference(slot(Target::CONTAINER))?, element, place(2))?;
            return thread.call(slot(Target::PROCEDURE), &[element]).map(|_| true);
        }
        Receiver::Instance(subclass) => {
            let function = &subclass.shim.virtuals[index];
            let (procedure, this) = Subclass::find(subclass, thread, index, slot(Target::INSTANCE))?.unzip();
            (
                procedure.unwrap_or(Value::FALSE),
                this,
                &function.inherited.prototype.parameters[1..],
                function.result,
                function.name.as_str(),
            )
        }
    };
    // Moving an argument calls C++, so the others must be where a collection finds them.
    let arguments =
        thread.make_vector(usize::from(this.is_some()) + parameters.len(), this.unwrap_or(Value::FALSE))?;
    for (position, &slot) in parameters.iter().enumerate() {
        arguments.set(usize::from(this.is_some()) + position, receive(thread, slot, place(2 + position))?);
    }
    let value = thread.call(procedure, arguments.as_slice())?;
    if result.ty.kind != Kind::Void {
        let kept = give(thread, value, result, [place(0), place(1)])
            .map_err(|error| error.within(&format!("the result of {name}")))?;
        target.slots.set(Target::RESULTS + index, kept);
    }
    Ok(true)
}

/// The value of an argument at `address`. An object that C++ passed by value is moved out, so it can be kept.
fn receive(thread: &mut Thread, slot: Slot, address: Address) -> Result<Value> {
    let is_read_only = !slot.is_reference() || slot.takes_temporary();
    match slot.ty.class() {
        Some(class) if class.is_text() && is_read_only => Place::foreign(address, slot.ty).load(thread),
        Some(class) if slot.is_object() && !class.is(Trait::Trivial) => {
            let source = thread.foreign_pointer(address, class.ty())?;
            let source = Moved::mark(thread, source);
            object::construct(thread, class, &[source]).and_then(|object| thread.pack(object))
        }
        _ if slot.is_reference() => {
            Place::foreign(address, slot.ty).pointer(thread).and_then(|pointer| thread.pack(pointer))
        }
        // SAFETY: C++ has an object of this type there.
        _ => unsafe { thread.load_copy(slot.ty, address) },
    }
}

/// An element as `c-ref` would give it. That of a map is a pair of its key and its item.
fn element_of(thread: &mut Thread, container: Pointer, slot: Slot, address: Address) -> Result<Value> {
    if !slot.is_reference() {
        return if slot.ty.class().is_some_and(Class::is_bit) {
            Place::foreign(address, slot.ty).load(thread)
        } else {
            receive(thread, slot, address)
        };
    }
    let place = Place { owner: container.bounds.owner, ..Place::foreign(address, slot.ty) };
    if !container.pointee.class().is_some_and(|class| matches!(class.role, Role::Map(..))) {
        return place.load(thread);
    }
    let (key, item) =
        (place.field(thread, "first")?.load(thread)?, place.field(thread, "second")?.load(thread)?);
    Ok(thread.cons(key, item))
}

/// Leaves `value` for C++ in `place`, and gives what must be kept until the next call. What C++ still refers to
/// then lives on, since it has been lent.
fn give(thread: &mut Thread, value: Value, slot: Slot, [place, deliver]: [Address; 2]) -> Result<Value> {
    // SAFETY: for a reference, the place holds a pointer.
    let refer = |address: Address| unsafe { (place as *mut Address).write(address) };
    if slot.is_reference() && thread.unpack(value).is_none() && slot.takes_temporary() {
        let object = match slot.ty.class() {
            Some(class) => Temporaries::during(thread, |thread, temporaries| {
                object::make(thread, slot.ty, &[value], temporaries, |thread, temporaries, storage| {
                    temporaries.convert_into(thread, value, class, storage)
                })
            })?,
            None => crate::c::new::c_new(thread, slot.ty.value(), &[value])
                .and_then(|object| thread.dereference(object))?,
        };
        thread.lend(object);
        refer(object.address);
        return thread.pack(object);
    }
    if !slot.is_reference() && !slot.is_object() {
        // SAFETY: the place holds a number or pointer of this type.
        return unsafe { thread.store(slot.ty, value, place) }.map(|()| value);
    }
    rank::rank(thread, value, slot, true).ok_or_else(|| Error::wrong_type(&slot.ty.to_string(), value))?;
    Temporaries::during(thread, |thread, temporaries| {
        let address = match slot.record() {
            Some(record) => temporaries.address_of(thread, value, slot, record, slot.is_reference())?,
            None => thread.dereference(value).inspect(|&pointer| thread.lend(pointer))?.address,
        };
        if slot.is_reference() {
            refer(address);
            return Ok(value);
        }
        // SAFETY: that is what C++ gave the function for, and the object is of its type.
        unsafe { thread.run_thunk(deliver, [place, address, 0, 0]) }?;
        let borrows = slot.ty.class().is_some_and(|class| class.is(Trait::Borrows));
        let lenders = if borrows { object::lenders(thread, &[value], temporaries)? } else { Vec::new() };
        Ok(thread.list(
            &lenders
                .into_iter()
                .filter_map(|lender| lender.bounds.owner)
                .map(Owned::value)
                .collect::<Vec<_>>(),
        ))
    })
}
