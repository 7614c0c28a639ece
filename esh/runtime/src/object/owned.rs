//! Rust values that live in the collected heap and are dropped when they become unreachable.
//!
//! The value lies in a conservatively scanned cell, so the [`Value`]s among its own fields are traced.
//! Those behind a `Box` or `Vec` are not: keep them in a Scheme vector or list.

use std::marker::PhantomData;
use std::ops::Deref;
use std::{mem, ptr};

use esh_gc::{Depth, Format, Marker};

use crate::{FromValue, IntoValue, Result, Thread, TypeId, Value};

/// A Rust type whose values are the objects of one built-in type.
pub trait Resident: Send + Sync + 'static {
    /// That type.
    const TYPE: TypeId;
    /// What completes "expected ..." in errors.
    const EXPECTED: &str;
    /// Whether it holds any [`Value`]. If not, it is not scanned, and what its unused bytes happen to be keeps nothing.
    const HOLDS_VALUES: bool = true;

    /// About how much memory it holds outside the heap, if a script can make that much.
    fn outside_bytes(&self) -> usize {
        0
    }
}

/// A view of a collected `T`.
#[repr(transparent)]
pub struct Owned<T>(Value, PhantomData<T>);

impl<T> Owned<T> {
    /// The value that this is a view of.
    pub fn value(self) -> Value {
        self.0
    }
}

impl<T> Clone for Owned<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Owned<T> {}

impl<T> Deref for Owned<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: `Thread::own` wrote a `T` here, and it is dropped only when no value refers to it.
        unsafe { &*(self.0.payload() as *const T) }
    }
}

impl<T: Resident> FromValue for Owned<T> {
    const EXPECTED: &str = T::EXPECTED;

    #[inline]
    fn from_value(value: Value) -> Option<Self> {
        value.is(T::TYPE).then_some(Self(value, PhantomData))
    }
}

impl<T> IntoValue for Owned<T> {
    fn into_value(self, _: &mut Thread) -> Result<Value> {
        Ok(self.0)
    }
}

/// A collected Rust value that has yet to be dropped. Dropping this drops that.
pub(crate) struct Obligation {
    object: Value,
    drop: unsafe fn(usize),
    outside_bytes: unsafe fn(usize) -> usize,
}

impl Drop for Obligation {
    fn drop(&mut self) {
        // SAFETY: `drop` was made for the type at this address, and each object has one obligation.
        unsafe { (self.drop)(self.object.payload()) }
    }
}

/// The collected Rust values of a runtime that need dropping.
#[derive(Default)]
pub struct OwnedObjects {
    /// Oldest first.
    all: Vec<Obligation>,
    /// How many have survived a collection.
    old_count: usize,
}

impl OwnedObjects {
    /// What they hold outside the heap.
    pub(crate) fn outside_bytes(&self) -> usize {
        // SAFETY: the function was made for the type at this address.
        self.all.iter().map(|owned| unsafe { (owned.outside_bytes)(owned.object.payload()) }).sum()
    }

    /// Those of one type. Some may be unreachable, so the values in them must not be followed.
    pub(crate) fn each<T: Resident>(&self) -> impl Iterator<Item = Owned<T>> {
        self.all.iter().filter_map(|owned| owned.object.to())
    }

    /// Takes out those that a finished marking did not reach. They must be dropped before it ends.
    pub(crate) fn take_dead(&mut self, marker: &Marker) -> Vec<Obligation> {
        let first = if marker.depth() == Depth::Minor { self.old_count } else { 0 };
        let dead = self.all.extract_if(first.., |owned| !marker.is_marked(owned.object.payload())).collect();
        self.old_count = self.all.len();
        dead
    }
}

impl Thread {
    /// Moves `object` into the collected heap. Its `Drop` must not use other collected objects.
    pub fn own<T: Resident>(&mut self, object: T) -> Owned<T> {
        unsafe fn drop_at<T>(address: usize) {
            // SAFETY: the caller's promise that a live `T` is there.
            unsafe { ptr::drop_in_place(address as *mut T) }
        }
        unsafe fn outside_bytes_at<T: Resident>(address: usize) -> usize {
            // SAFETY: as above.
            unsafe { &*(address as *const T) }.outside_bytes()
        }
        const { assert!(align_of::<T>() <= 16) };
        let format = if T::HOLDS_VALUES { Format::Conservative } else { Format::PointerFree };
        let address = self.allocate_small(format, size_of::<T>());
        // SAFETY: the cell was just allocated for a `T`, and cells are aligned to 16 bytes.
        unsafe { (address as *mut T).write(object) };
        let object = Value::typed(T::TYPE, address);
        if mem::needs_drop::<T>() {
            self.runtime().owned.lock().all.push(Obligation {
                object,
                drop: drop_at::<T>,
                outside_bytes: outside_bytes_at::<T>,
            });
        }
        Owned(object, PhantomData)
    }
}
