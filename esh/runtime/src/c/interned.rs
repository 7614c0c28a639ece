//! References to the descriptors that a runtime keeps for as long as it lives.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::ptr;

/// A reference to something that a runtime has interned. It is compared and hashed by address.
pub struct Interned<T: 'static>(pub(super) &'static T);

impl<T> Interned<T> {
    /// Moves `item` into one of a runtime's tables.
    pub(super) fn keep(table: &boxcar::Vec<T>, item: T) -> Self {
        // SAFETY: such a table never moves or drops an item, and nothing that refers to one outlives it.
        Self(unsafe { &*ptr::from_ref(&table[table.push(item)]) })
    }

    /// The referent, for as long as the runtime lives.
    pub fn get(self) -> &'static T {
        self.0
    }
}

impl<T> Clone for Interned<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Interned<T> {}

impl<T> PartialEq for Interned<T> {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.0, other.0)
    }
}

impl<T> Eq for Interned<T> {}

impl<T> Hash for Interned<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ptr::hash(self.0, state);
    }
}

impl<T> Deref for Interned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}
