//! Conversions between values and C objects. Arguments, stores and callback results all come through here,
//! and nothing wraps, truncates or rounds to an integer on the way.

use std::ptr;

use dashu_int::IBig;
use esh_glue::Scalar;

use super::x86_64::{load_long_double, store_long_double};
use super::{Address, Destination, Kind, Type};
use crate::object::{Bytevector, Text, Vector};
use crate::{Error, ErrorKind, IntoValue, Result, Thread, Value};

/// The integers that a C integer type or a bitfield holds.
#[derive(Clone, Copy)]
pub struct IntegerRange {
    /// The width, from 1 to 128.
    pub bits: u32,
    /// Whether the highest bit is a sign.
    pub is_signed: bool,
}

impl IntegerRange {
    /// The range of a whole integer type.
    pub fn whole(scalar: Scalar) -> Self {
        Self::of(scalar, scalar.size() as u32 * 8)
    }

    /// The range of `bits` bits of an integer type.
    pub(super) fn of(scalar: Scalar, bits: u32) -> Self {
        Self { bits: bits.clamp(1, 128), is_signed: scalar.is_signed() }
    }

    /// The least.
    pub fn min(self) -> i128 {
        if self.is_signed { i128::MIN >> (128 - self.bits) } else { 0 }
    }

    /// The greatest.
    pub fn max(self) -> u128 {
        u128::MAX.checked_shr(128 - self.bits + u32::from(self.is_signed)).unwrap_or(0)
    }

    /// The integer that the low bits of `raw` are.
    pub(super) fn wrap(self, thread: &mut Thread, raw: u128) -> Result<Value> {
        let spare = 128 - self.bits;
        if self.is_signed {
            ((raw << spare) as i128 >> spare).into_value(thread)
        } else {
            (raw << spare >> spare).into_value(thread)
        }
    }

    /// The bits, extended to 128, of `value` as an integer of type `ty` in this range.
    #[inline]
    pub(super) fn convert(self, ty: Type, value: Value) -> Result<u128> {
        let is_bool = ty.kind == Kind::Scalar(Scalar::Bool);
        let small = match (value.as_fixnum(), value.to::<bool>()) {
            (Some(integer), _) if !is_bool => Some(integer),
            (_, Some(truth)) if is_bool || ty.is_named_boolean() => return Ok(truth.into()),
            _ if is_bool => return Err(Error::wrong_type(&format!("#t or #f for {ty}"), value)),
            _ => value.as_character().filter(char::is_ascii).map(|character| character as i64),
        };
        let signed = |integer: i128| {
            (integer >= self.min() && (integer < 0 || integer as u128 <= self.max()))
                .then_some(integer as u128)
        };
        let fitting = match small {
            Some(integer) => signed(integer.into()),
            None => {
                let integer: IBig = value
                    .as_integer()
                    .ok_or_else(|| Error::wrong_type(&format!("an exact integer for {ty}"), value))?;
                i128::try_from(&integer).map_or_else(
                    |_| u128::try_from(&integer).ok().filter(|&large| large <= self.max()),
                    signed,
                )
            }
        };
        let expected = || format!("expected {ty}, from {} to {}, got", self.min(), self.max());
        fitting.ok_or_else(|| Error::new(ErrorKind::Range, expected()).with(value))
    }
}

#[cold]
pub(super) fn unsupported(ty: Type) -> Error {
    Error::new(ErrorKind::Type, format!("a value of type {ty} cannot be converted"))
}

impl Thread {
    /// The value of a number or pointer in memory.
    ///
    /// # Safety
    /// An object of type `ty` must be at `address`. It need not be aligned.
    pub(super) unsafe fn load_scalar(&mut self, ty: Type, address: Address) -> Result<Value> {
        // SAFETY: the caller's promise; each arm reads one object of the type.
        unsafe {
            match ty.kind {
                Kind::Pointer(pointee) => {
                    self.foreign_pointer((address as *const Address).read_unaligned(), pointee)
                }
                Kind::Scalar(Scalar::Bool) => Ok(Value::boolean((address as *const u8).read() != 0)),
                Kind::Scalar(Scalar::Float) => Ok(self.real((address as *const f32).read_unaligned().into())),
                Kind::Scalar(Scalar::Double) => Ok(self.real((address as *const f64).read_unaligned())),
                Kind::Scalar(Scalar::LongDouble) => Ok(self.real(load_long_double(address))),
                Kind::Scalar(scalar) if scalar.is_integer() => {
                    let raw = match scalar.size() {
                        1 => (address as *const u8).read().into(),
                        2 => (address as *const u16).read_unaligned().into(),
                        4 => (address as *const u32).read_unaligned().into(),
                        8 => (address as *const u64).read_unaligned().into(),
                        _ => (address as *const u128).read_unaligned(),
                    };
                    IntegerRange::whole(scalar).wrap(self, raw)
                }
                _ => Err(unsupported(ty)),
            }
        }
    }

    /// The value of an object that is about to go away: an aggregate is copied into the collected heap.
    ///
    /// # Safety
    /// As for [`Thread::load_scalar`].
    pub(super) unsafe fn load_copy(&mut self, ty: Type, address: Address) -> Result<Value> {
        if !matches!(ty.kind, Kind::Record(_)) {
            // SAFETY: the caller's promise.
            return unsafe { self.load_scalar(ty, address) };
        }
        let copy = self.allocate_c(self.runtime().c_types.unqualified(ty), 1)?;
        // SAFETY: the caller's promise, and the copy was just allocated for that type.
        unsafe { ptr::copy_nonoverlapping(address as *const u8, copy.address as *mut u8, ty.known_size()?) };
        self.pack(copy)
    }

    /// The bits of `value` as a number or pointer of type `ty`. An integer is extended to all of them.
    #[inline]
    pub(super) fn scalar_bits(&mut self, ty: Type, value: Value) -> Result<u128> {
        let real =
            || value.to_real().ok_or_else(|| Error::wrong_type(&format!("a real number for {ty}"), value));
        Ok(match ty.kind {
            Kind::Pointer(pointee) => self.address_for(value, Destination { ty, pointee })? as u128,
            Kind::Scalar(Scalar::Float) => (real()? as f32).to_bits().into(),
            Kind::Scalar(Scalar::Double) => real()?.to_bits().into(),
            Kind::Scalar(Scalar::LongDouble) => store_long_double(real()?),
            Kind::Scalar(scalar) if !scalar.is_complex() => IntegerRange::whole(scalar).convert(ty, value)?,
            _ => return Err(unsupported(ty)),
        })
    }

    /// The address of the record that `value` points to, which must be a `ty`.
    pub(super) fn record_address(&self, ty: Type, value: Value) -> Result<Address> {
        let pointer = self
            .unpack(value)
            .filter(|pointer| ty.is_compatible(&pointer.pointee) && pointer.pointee.size().is_some());
        Ok(pointer.ok_or_else(|| Error::wrong_type(&ty.to_string(), value))?.element(0)?.address)
    }

    /// Converts `value` into the object at `address`, which is left as it was if that fails.
    ///
    /// # Safety
    /// There must be room for a `ty` at `address`. It need not be aligned.
    pub(super) unsafe fn store(&mut self, ty: Type, value: Value, address: Address) -> Result<()> {
        let size = ty.known_size()?;
        let scalar: u128;
        let source = match ty.kind {
            Kind::Record(_) => self.record_address(ty, value)?,
            Kind::Array(element, Some(length)) => self.array_image(ty, element, length, value)?,
            _ => {
                scalar = self.scalar_bits(ty, value)?.to_le();
                ptr::from_ref(&scalar) as Address
            }
        };
        // SAFETY: the caller's promise, and each source holds at least `size` bytes.
        unsafe { ptr::copy(source as *const u8, address as *mut u8, size) };
        Ok(())
    }

    /// The address of a fresh array that holds `value`, and zeros after it.
    fn array_image(&mut self, ty: Type, element: Type, length: usize, value: Value) -> Result<Address> {
        let image = self.allocate_c(element, length)?;
        let too_long = || Error::new(ErrorKind::Range, format!("there is no room in {ty} for")).with(value);
        let bytes: &[u8] = if let Some(text) = value.to::<Text>().filter(|_| element.is_byte()) {
            Some(self.c_text(text, element)?.as_slice())
                .filter(|bytes| bytes.len() < length)
                .ok_or_else(too_long)?
        } else if let Some(bytes) = value.to::<Bytevector>().filter(|_| element.is_byte()) {
            bytes.as_slice()
        } else if let Some(source) =
            self.unpack(value).filter(|source| element.is_compatible(&source.pointee))
            && let Some(bytes) = source.bytes()
        {
            // SAFETY: those are the pointer's bounds.
            unsafe { std::slice::from_raw_parts(source.address as *const u8, bytes) }
        } else {
            let elements = sequence(value).ok_or_else(|| Error::wrong_type(&ty.to_string(), value))?;
            if elements.len() > length {
                return Err(too_long());
            }
            return self.fill(image, &elements).map(|()| image.address);
        };
        if bytes.len() > ty.known_size()? {
            return Err(too_long());
        }
        // SAFETY: the image was just allocated, with room for them.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), image.address as *mut u8, bytes.len()) };
        Ok(image.address)
    }

    /// Initializes the first elements of `array`.
    pub(super) fn fill(&mut self, array: super::pointer::Pointer, elements: &[Value]) -> Result<()> {
        (0..).zip(elements).try_for_each(|(index, &value)| {
            array
                .element(index)?
                .initialize(self, value)
                .map_err(|error| error.about(format_args!("element {index}")))
        })
    }
}

/// The elements of a list or vector.
pub(super) fn sequence(value: Value) -> Option<Vec<Value>> {
    value.to::<Vector>().map(|vector| vector.as_slice().to_vec()).or_else(|| value.elements().ok())
}
