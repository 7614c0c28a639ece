//! Selectors. No two in a process have the same number, so a number tells the Rust type of its methods.

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

/// The numbers below this are for [`Selector::reserved`].
static NEXT: AtomicU64 = AtomicU64::new(u8::MAX as u64 + 1);

/// The name of an operation whose methods have the Rust type `M`. It can be used with any kernel.
pub struct Selector<M> {
    pub(crate) number: u64,
    method: PhantomData<fn(M) -> M>,
}

impl<M> Selector<M> {
    /// A selector that differs from all others.
    #[allow(clippy::new_without_default, reason = "no two are alike, so none is the default")]
    pub fn new() -> Self {
        Self::numbered(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    /// A selector that can be a constant.
    ///
    /// # Safety
    /// No kernel may meet this number with two types of method.
    pub const unsafe fn reserved(number: u8) -> Self {
        Self::numbered(number as u64)
    }

    pub(crate) const fn numbered(number: u64) -> Self {
        Self { number, method: PhantomData }
    }
}

impl<M> Clone for Selector<M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M> Copy for Selector<M> {}

impl<M> PartialEq for Selector<M> {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

impl<M> Eq for Selector<M> {}

impl<M> Hash for Selector<M> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.number.hash(state);
    }
}
