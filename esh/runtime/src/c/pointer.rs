//! C pointers as values. The pointee's type is in the type word, so most pointers need no allocation.

use std::ops::Range;

use esh_gc::Format;

use super::owner::Owner;
use super::place::{CField, Place};
use super::{Address, Kind, Type};
use crate::dispatch::{
    CALL, CallMethod, EQUAL, EQV, EqualMethod, EqvMethod, Metaobject, OfferMember, PRINT, PrintMethod,
    Request, TO_POINTER, ToPointerMethod,
};
use crate::object::Owned;
use crate::{Error, ErrorKind, Result, Thread, TypeId, Value};

/// How a pointer is stored, and so what it knows of its bounds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// An address that came from C, with no bounds. If it is the collector's, it has been handed over.
    Foreign,
    /// The address of exactly one object.
    Single,
    /// A box of the address and its bounds: for arrays, and for whatever does not fit in one word.
    Boxed,
    /// A box that also refers to an owner.
    Owned,
}

impl Form {
    /// How many forms there are.
    pub const COUNT: usize = 4;
    /// The slot of a box that holds the address.
    pub const ADDRESS: usize = 0;
    /// The slot of the lowest address that may be used.
    pub const START: usize = 1;
    /// The slot of the address past the last that may be used.
    pub const END: usize = 2;
    /// The slot that is not zero if an array ends there.
    pub const IS_EXACT: usize = 3;
    /// The slot of the owner.
    pub const OWNER: usize = 4;
}

/// The metaobject of a type of pointers.
pub struct PointerType {
    /// What they point to.
    pub pointee: Type,
    /// How they are stored.
    pub form: Form,
}

impl Metaobject for PointerType {
    fn resolve(&self, request: &mut Request<'_>) {
        request.offer(PRINT, super::show::print as PrintMethod);
        request.offer(EQV, is_same_address as EqvMethod);
        request.offer(TO_POINTER, super::to_pointer::from_pointer as ToPointerMethod);
        match self.pointee.kind {
            Kind::Function(_) => request.offer(CALL, super::call::call_pointer as CallMethod),
            _ if self.pointee.is_byte() => request.offer(EQUAL, refuse_string as EqualMethod),
            Kind::Record(record) => {
                request.offer_member(|name| record.field(name).ok().flatten().map(CField));
                request.offer_member(|name| super::macros::IndirectMember::find(record, name));
                super::cxx::resolve(record, request);
            }
            _ => {}
        }
    }

    fn parents(&self, kernel: &esh_kernel::Kernel) -> Vec<esh_kernel::TypeIndex> {
        vec![super::lineage::of_pointers_to(kernel, self.pointee)]
    }
}

/// The addresses that a pointer may be used on.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub start: Address,
    pub end: Address,
    /// Whether an object or array ends there, and not just the memory that holds it.
    is_exact: bool,
    /// What frees them. It makes no difference to whether two bounds are equal.
    pub owner: Option<Owned<Owner>>,
}

impl PartialEq for Bounds {
    fn eq(&self, other: &Self) -> bool {
        (self.start, self.end, self.is_exact) == (other.start, other.end, other.is_exact)
    }
}

impl Bounds {
    pub const UNKNOWN: Self = Self::within(0..Address::MAX);

    pub fn of(start: Address, bytes: usize) -> Self {
        Self { start, end: start.saturating_add(bytes), is_exact: true, owner: None }
    }

    /// The bounds of something of unknown length in this memory.
    pub const fn within(memory: Range<Address>) -> Self {
        Self { start: memory.start, end: memory.end, is_exact: false, owner: None }
    }

    pub fn owned_by(self, owner: Option<Owned<Owner>>) -> Self {
        Self { owner, ..self }
    }
}

/// A pointer, unpacked. It is never NULL, which is `#f`.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub address: Address,
    pub pointee: Type,
    pub bounds: Bounds,
}

impl Pointer {
    /// The pointer, unless its owner has been released.
    #[inline]
    pub fn unreleased(self) -> Result<Self> {
        match self.bounds.owner {
            Some(owner) if owner.is_released.get() => Err(Error::new(
                ErrorKind::General,
                format!("this {} has been released", self.pointee.declare("*")),
            )),
            _ => Ok(self),
        }
    }

    /// The pointer `index` elements on. Like C's, it may point just past the last.
    pub fn offset(self, index: i64) -> Result<Self> {
        if index == 0 {
            return Ok(self);
        }
        let distance = (index as isize).checked_mul(self.pointee.known_size()? as isize);
        let address = distance.and_then(|distance| self.address.checked_add_signed(distance));
        let address = address.filter(|address| (self.bounds.start..=self.bounds.end).contains(address));
        Ok(Self { address: address.ok_or_else(|| self.out_of_bounds(index))?, ..self })
    }

    /// The element at `index`.
    pub fn element(self, index: i64) -> Result<Place> {
        let Self { address, pointee, bounds } = self.unreleased()?.offset(index)?;
        if address < bounds.start || bounds.end.saturating_sub(address) < pointee.size().unwrap_or(0) {
            return Err(self.out_of_bounds(index));
        }
        Ok(Place { address, ty: pointee, bits: None, origin: bounds.start, owner: bounds.owner })
    }

    /// How many elements there are from here on, if that is known.
    pub fn length(self) -> Option<usize> {
        self.capacity().filter(|_| self.bounds.is_exact)
    }

    /// How many elements there is room for from here on, if that is known.
    pub fn capacity(self) -> Option<usize> {
        self.bytes()?.checked_div(self.pointee.size()?)
    }

    /// How many bytes there is room for from here on, if that is known.
    pub fn bytes(self) -> Option<usize> {
        (self.bounds != Bounds::UNKNOWN).then(|| self.bounds.end.saturating_sub(self.address))
    }

    /// The bytes up to the first NUL or the end of the bounds, whichever comes first.
    pub fn text<'a>(self) -> &'a [u8] {
        let start = self.address as *const libc::c_char;
        // SAFETY: the program says that there is a string here, as a C program would; a fault is reported.
        unsafe {
            let length =
                self.bytes().map_or_else(|| libc::strlen(start), |limit| libc::strnlen(start, limit));
            std::slice::from_raw_parts(start.cast(), length)
        }
    }

    #[cold]
    fn out_of_bounds(self, index: i64) -> Error {
        match self.length() {
            Some(length) => Error::out_of_range(index, length),
            None if self.bounds != Bounds::UNKNOWN => {
                Error::new(ErrorKind::Range, format!("index {index} is outside the object"))
            }
            None => Error::new(ErrorKind::Range, format!("index {index} is outside the address space")),
        }
    }
}

impl Thread {
    /// The kernel's type for pointers to `pointee` in this form.
    pub fn pointer_type(&self, pointee: Type, form: Form) -> TypeId {
        *pointee.pointer_types[form as usize].get_or_init(|| {
            self.runtime()
                .kernel
                .make_type(&pointee.declare("*"), Some(Box::new(PointerType { pointee, form })))
        })
    }

    /// What pointers of this type are, if it is a type of pointers.
    #[inline]
    pub fn pointer_metaobject<'a>(&self, id: TypeId) -> Option<&'a PointerType> {
        self.runtime().kernel.descriptor(id).metaobject()
    }

    /// A pointer that C gave.
    pub(super) fn foreign_pointer(&mut self, address: Address, pointee: Type) -> Result<Value> {
        self.pack(Pointer { address, pointee, bounds: Bounds::UNKNOWN })
    }

    /// A pointer as a value, in the smallest form that holds it.
    pub(super) fn pack(&mut self, Pointer { address, pointee, bounds }: Pointer) -> Result<Value> {
        let words = [address, bounds.start, bounds.end, bounds.is_exact.into()]
            .map(|word| Value::from_bits(word as u64));
        let form = match bounds {
            _ if address == 0 && bounds == Bounds::UNKNOWN => return Ok(Value::FALSE),
            Bounds { owner: Some(owner), .. } => {
                let [address, start, end, is_exact] = words;
                let slots = [address, start, end, is_exact, owner.value()];
                return self.allocate_typed(
                    self.pointer_type(pointee, Form::Owned),
                    Format::Conservative,
                    &slots,
                );
            }
            _ if address >> (u64::BITS - Value::PAYLOAD_SHIFT) != 0 => Form::Boxed,
            _ if bounds == Bounds::UNKNOWN => Form::Foreign,
            _ if pointee.size().is_some_and(|size| bounds == Bounds::of(address, size)) => Form::Single,
            _ => Form::Boxed,
        };
        match self.pointer_type(pointee, form) {
            id if form != Form::Boxed && id.fits_word() => Ok(Value::typed(id, address)),
            _ => self.allocate_typed(self.pointer_type(pointee, Form::Boxed), Format::Conservative, &words),
        }
    }

    /// The pointer that `value` is.
    #[inline]
    pub(super) fn unpack(&self, value: Value) -> Option<Pointer> {
        let &PointerType { pointee, form } = self.pointer_metaobject(value.type_id())?;
        let (address, bounds) = match form {
            Form::Foreign => (value.payload(), Bounds::UNKNOWN),
            Form::Single => (value.payload(), Bounds::of(value.payload(), pointee.size()?)),
            Form::Boxed | Form::Owned => {
                // SAFETY: `pack` gave every box these slots.
                let [address, start, end, is_exact] = [Form::ADDRESS, Form::START, Form::END, Form::IS_EXACT]
                    .map(|slot| unsafe { value.slot(slot) }.bits() as Address);
                // SAFETY: and every owned one this.
                let owner = (form == Form::Owned)
                    .then(|| unsafe { value.slot(Form::OWNER) }.to::<Owned<Owner>>())
                    .flatten();
                // What has been released has no room, for any use that does not ask.
                let is_released = owner.is_some_and(|owner| owner.is_released.get());
                let bounds = Bounds { start, end, is_exact: is_exact != 0, owner };
                (address, if is_released { Bounds::within(address..address).owned_by(owner) } else { bounds })
            }
        };
        Some(Pointer { address, pointee, bounds })
    }

    /// The address that a pointer holds, or that a C function has.
    pub fn c_address(&self, value: Value) -> Option<Address> {
        self.unpack(value).map(|pointer| pointer.address).or_else(|| super::function::address_of(value))
    }

    /// The same, unless its owner has been released.
    pub fn live_address(&self, value: Value) -> Option<Address> {
        self.c_address(value)
            .filter(|_| self.unpack(value).is_none_or(|pointer| pointer.unreleased().is_ok()))
    }

    /// The pointer that a program wants to go through: a C pointer, or a bytevector as an array of bytes.
    pub(super) fn dereference(&self, value: Value) -> Result<Pointer> {
        let bytes = |bytes: crate::object::Bytevector| Pointer {
            address: bytes.address(),
            pointee: self.runtime().c_types.plain(Kind::Scalar(esh_glue::Scalar::UnsignedChar)),
            bounds: Bounds::of(bytes.address(), bytes.length()),
        };
        let pointer = self.unpack(value).or_else(|| value.to().map(bytes));
        pointer.map(Pointer::unreleased).transpose()?.ok_or_else(|| match value {
            Value::FALSE => Error::new(ErrorKind::Type, "cannot go through #f, which is NULL"),
            _ => Error::wrong_type("a C pointer", value),
        })
    }

    /// A pointer to `count` fresh, zeroed objects of type `ty`, which the collector owns.
    pub(super) fn allocate_c(&mut self, ty: Type, count: usize) -> Result<Pointer> {
        let bytes = ty.known_size()?.saturating_mul(count);
        let first = self.allocate_with_room(ty, bytes)?;
        Ok(Pointer { bounds: Bounds::of(first.address, bytes), ..first })
    }

    /// A pointer to one fresh, zeroed object of type `ty`, at the start of `bytes` bytes.
    pub(super) fn allocate_with_room(&mut self, ty: Type, bytes: usize) -> Result<Pointer> {
        if !ty.is_trivial() {
            let message = format!(
                "{ty} must be constructed, so it cannot be copied or kept in an array as C would; use c-new or a std::vector"
            );
            return Err(Error::new(ErrorKind::Type, message));
        }
        let address = match ty.alignment() {
            ..=16 => self.allocate(ty.format(), bytes)?,
            alignment => self.allocate_aligned(ty.format(), bytes, alignment)?,
        };
        Ok(Pointer { address, pointee: ty, bounds: Bounds::of(address, ty.known_size()?) })
    }
}

/// `equal?` for a pointer to bytes. A C programmer who compares one with a string means its text.
fn refuse_string(_: &mut Thread, pointer: Value, other: Value, _: &mut Vec<(Value, Value)>) -> Result<bool> {
    if other.is(TypeId::STRING) {
        let message = "a C pointer never equals a string; copy its text with c-string to compare";
        return Err(Error::new(ErrorKind::Type, message).with(pointer).with(other));
    }
    Ok(false)
}

pub(super) fn is_same_address(thread: &Thread, left: Value, right: Value) -> bool {
    thread.c_address(left).is_some_and(|left| Some(left) == thread.c_address(right))
}
