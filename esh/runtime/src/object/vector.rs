//! Vectors, and multiple values, which have the same layout: a length, then the elements.

use std::slice;

use super::view;
use crate::{Result, Thread, TypeId, Value};

view!(
    /// A vector.
    Vector, VECTOR, "a vector"
);

view!(
    /// Any number of values but one, on their way to a continuation that takes them.
    Values, VALUES, "multiple values"
);

impl Vector {
    /// The slot of the length, which is a fixnum.
    pub const LENGTH: usize = 0;
    /// The slot of the first element.
    pub const ELEMENTS: usize = 1;

    /// The elements. The slice must not be used after the vector is changed.
    #[inline]
    pub fn as_slice<'a>(self) -> &'a [Value] {
        // SAFETY: the length slot counts the slots after it.
        unsafe {
            let length = self.0.slot(Self::LENGTH).bits() >> Value::FIXNUM_SHIFT;
            slice::from_raw_parts((self.0.payload() as *const Value).add(Self::ELEMENTS), length as usize)
        }
    }

    /// Replaces an element; `None` if there is none at `index`.
    #[inline]
    pub fn set(self, index: usize, value: Value) -> Option<()> {
        // SAFETY: the index is in bounds.
        (index < self.as_slice().len()).then(|| unsafe { self.0.set_slot(Self::ELEMENTS + index, value) })
    }
}

impl Values {
    /// The values.
    pub fn as_slice<'a>(self) -> &'a [Value] {
        Vector(self.0).as_slice()
    }
}

impl Value {
    /// The values that this result stands for: itself, unless it is [`Values`].
    pub fn spread(&self) -> &[Value] {
        self.to().map_or(slice::from_ref(self), Values::as_slice)
    }
}

impl Thread {
    /// A fresh vector of `length` times `fill`.
    pub fn make_vector(&mut self, length: usize, fill: Value) -> Result<Vector> {
        let slots = self.allocate_slots(length.saturating_add(Vector::ELEMENTS))?;
        slots[Vector::LENGTH] = Value::fixnum(length as i64);
        slots[Vector::ELEMENTS..].fill(fill);
        Ok(Vector(Value::typed(TypeId::VECTOR, slots.as_ptr() as usize)))
    }

    /// A fresh vector of `elements`.
    pub fn vector(&mut self, elements: &[Value]) -> Result<Vector> {
        self.sequence(TypeId::VECTOR, elements).map(Vector)
    }

    /// The result that stands for `values`.
    pub fn values(&mut self, values: &[Value]) -> Result<Value> {
        match values {
            [value] => Ok(*value),
            _ => self.sequence(TypeId::VALUES, values),
        }
    }

    fn sequence(&mut self, id: TypeId, elements: &[Value]) -> Result<Value> {
        let slots = self.allocate_slots(Vector::ELEMENTS + elements.len())?;
        slots[Vector::LENGTH] = Value::fixnum(elements.len() as i64);
        slots[Vector::ELEMENTS..].copy_from_slice(elements);
        Ok(Value::typed(id, slots.as_ptr() as usize))
    }
}
