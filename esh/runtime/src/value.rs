//! The reference: one 64-bit word that stands for any Scheme or C value.
//!
//! | Low bits | Value | Encoding |
//! |---|---|---|
//! | `00` | 62-bit integer | `n << 2` |
//! | `1` | double | its bits, less `1 << 60`, rotated left by 3 |
//! | `10` | all else | `payload << 16 \| type << 2 \| 2` |
//!
//! Integers add and compare without being untagged. The rotation brings an exponent bit down to bit 0,
//! and the bias makes that bit 1 for zero, infinities, NaNs and magnitudes from 1.7e-77 to 2.3e77; the
//! other doubles are boxed.
//!
//! In the third form the low 16 bits are the *type word* and the payload is an address or a small
//! scalar. So a pair needs no header, a C pointer carries its C type without allocating, and a type test
//! is one 16-bit compare. Types past the 16,383 that a type word can name share [`TypeId::WIDE`], and
//! their objects keep the real type in the word before the payload's address.
//!
//! A `Value` is not a root. The collector finds those on the Scheme stack and in collected objects, and it
//! runs only at safe points, which Rust code reaches only by calling Scheme or C. Between two such calls a
//! value may be kept anywhere. A value must never outlive its runtime or visit another: the `esh` crate
//! enforces that for hosts, and this crate's "safe" functions take it as given.

use std::fmt;

use crate::{Racy, TypeId};

/// A reference to any value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(u64);

impl Value {
    /// The bits that tell an integer and a typed value from the rest.
    pub const TAG_MASK: u64 = 0b11;
    /// The tag of a value that has a type word.
    pub const TYPED_TAG: u64 = 0b10;
    /// How far an integer is shifted.
    pub const FIXNUM_SHIFT: u32 = 2;
    /// How far a payload is shifted.
    pub const PAYLOAD_SHIFT: u32 = 16;
    /// What is subtracted from a double's bits before they are rotated.
    pub const FLONUM_BIAS: u64 = 1 << 60;
    /// How far a double's bits are rotated left.
    pub const FLONUM_ROTATION: u32 = 3;
    /// The least immediate integer.
    pub const FIXNUM_MIN: i64 = i64::MIN >> Self::FIXNUM_SHIFT;
    /// The greatest immediate integer.
    pub const FIXNUM_MAX: i64 = i64::MAX >> Self::FIXNUM_SHIFT;

    /// `#f`, which is also C's NULL.
    pub const FALSE: Self = Self::typed(TypeId::BOOLEAN, 0);
    /// `#t`.
    pub const TRUE: Self = Self::typed(TypeId::BOOLEAN, 1);
    /// The empty list.
    pub const NULL: Self = Self::typed(TypeId::NULL, 0);
    /// The end-of-file object.
    pub const EOF: Self = Self::typed(TypeId::EOF, 0);
    /// The value of a form that has none to give.
    pub const UNSPECIFIED: Self = Self::typed(TypeId::UNSPECIFIED, 0);
    /// The content of a variable that has no value yet. Programs never see it.
    pub const UNBOUND: Self = Self::typed(TypeId::MARKER, 0);
    /// The result of Rust code that asks for a tail call; see [`crate::Thread::tail_call`].
    pub const HAND_BACK: Self = Self::typed(TypeId::MARKER, 1);
    /// `&out`.
    pub const OUT: Self = Self::typed(TypeId::OUT, 0);

    /// The value with these bits, which must have come from [`Value::bits`].
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// The word itself.
    pub const fn bits(self) -> u64 {
        self.0
    }

    /// A value of type `id`, which must fit a type word, with a payload of at most 48 bits.
    #[inline]
    pub const fn typed(id: TypeId, payload: usize) -> Self {
        Self((payload as u64) << Self::PAYLOAD_SHIFT | id.word() as u64)
    }

    /// Whether the type word names `id`.
    #[inline]
    pub const fn is(self, id: TypeId) -> bool {
        self.0 as u16 as u32 == id.word()
    }

    /// The address or scalar above the type word.
    #[inline]
    pub const fn payload(self) -> usize {
        (self.0 >> Self::PAYLOAD_SHIFT) as usize
    }

    /// The type through which every operation on this value is looked up.
    #[inline]
    pub fn type_id(self) -> TypeId {
        match self.0 & Self::TAG_MASK {
            0 => TypeId::FIXNUM,
            Self::TYPED_TAG if self.is(TypeId::WIDE) => {
                // SAFETY: `Thread::allocate_typed` made this object, with its type in the word before it.
                TypeId::from_value_unchecked(unsafe { (self.payload() as *const Self).sub(1).read() })
            }
            Self::TYPED_TAG => TypeId::from_word(self.0 as u16 as u32),
            _ => TypeId::FLONUM,
        }
    }

    /// `#t` or `#f`.
    #[inline]
    pub const fn boolean(truth: bool) -> Self {
        Self::typed(TypeId::BOOLEAN, truth as usize)
    }

    /// Whether a test takes this for true: anything but `#f`.
    #[inline]
    pub fn is_true(self) -> bool {
        self != Self::FALSE
    }

    /// An integer that is known to be in the immediate range.
    #[inline]
    pub const fn fixnum(integer: i64) -> Self {
        debug_assert!(Self::FIXNUM_MIN <= integer && integer <= Self::FIXNUM_MAX);
        Self((integer << Self::FIXNUM_SHIFT) as u64)
    }

    /// The integer, if it is in the immediate range.
    #[inline]
    pub const fn try_fixnum(integer: i64) -> Option<Self> {
        if Self::FIXNUM_MIN <= integer && integer <= Self::FIXNUM_MAX {
            Some(Self::fixnum(integer))
        } else {
            None
        }
    }

    /// The integer that this is, if it is an immediate one.
    #[inline]
    pub const fn as_fixnum(self) -> Option<i64> {
        if self.0 & Self::TAG_MASK == 0 { Some(self.0 as i64 >> Self::FIXNUM_SHIFT) } else { None }
    }

    /// The double, if it needs no box.
    #[inline]
    pub const fn try_flonum(real: f64) -> Option<Self> {
        let bits = real.to_bits().wrapping_sub(Self::FLONUM_BIAS).rotate_left(Self::FLONUM_ROTATION);
        if bits & 1 == 1 { Some(Self(bits)) } else { None }
    }

    /// The double that this is, if it is not boxed.
    #[inline]
    pub fn as_immediate_flonum(self) -> Option<f64> {
        let bits = self.0.rotate_right(Self::FLONUM_ROTATION).wrapping_add(Self::FLONUM_BIAS);
        (self.0 & 1 == 1).then_some(f64::from_bits(bits))
    }

    /// The double that this is, immediate or boxed.
    #[inline]
    pub fn as_flonum(self) -> Option<f64> {
        if let Some(real) = self.as_immediate_flonum() {
            Some(real)
        } else if self.is(TypeId::FLONUM) {
            // SAFETY: a boxed double's payload points to its eight bytes.
            Some(unsafe { (self.payload() as *const f64).read() })
        } else {
            None
        }
    }

    /// A character.
    #[inline]
    pub const fn character(character: char) -> Self {
        Self::typed(TypeId::CHAR, character as usize)
    }

    /// The character that this is.
    #[inline]
    pub fn as_character(self) -> Option<char> {
        if self.is(TypeId::CHAR) { char::from_u32(self.payload() as u32) } else { None }
    }

    /// Reads a word of the object.
    ///
    /// # Safety
    /// The payload must point to an object with more than `index` slots.
    #[inline]
    pub(crate) unsafe fn slot(self, index: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe { (*(self.payload() as *const Racy<Self>).add(index)).get() }
    }

    /// Writes a word of the object. Every store into an existing object comes through here, or through
    /// the native back end's twin of it, because a minor collection must hear of it.
    ///
    /// # Safety
    /// The payload must point to a collected object with more than `index` slots.
    #[inline]
    pub(crate) unsafe fn set_slot(self, index: usize, value: Self) {
        // SAFETY: the caller's promise.
        unsafe {
            let slot = (self.payload() as *const Racy<Self>).add(index);
            (*slot).set(value);
            if value.0 & Self::TAG_MASK == Self::TYPED_TAG {
                esh_gc::write_barrier(self.payload(), slot as usize);
            }
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Value({:#x})", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_are_immediate_up_to_62_bits() {
        for integer in [0, -1, Value::FIXNUM_MIN, Value::FIXNUM_MAX] {
            assert_eq!(Value::try_fixnum(integer).and_then(Value::as_fixnum), Some(integer));
        }
        assert_eq!(Value::try_fixnum(1 << 61), None);
        assert_eq!(Value::try_fixnum(-(1 << 61) - 1), None);
    }

    #[test]
    fn common_doubles_are_immediate_and_keep_their_bits() {
        for real in [0.0, -0.0, 1.5, -2e-77, 2e77, f64::INFINITY, f64::NEG_INFINITY, f64::NAN] {
            let value = Value::try_flonum(real).unwrap();
            assert_eq!(value.type_id(), TypeId::FLONUM);
            assert_eq!(value.as_flonum().unwrap().to_bits(), real.to_bits());
        }
        assert_eq!(Value::try_flonum(1e-78), None);
        assert_eq!(Value::try_flonum(3e77), None);
    }
}
