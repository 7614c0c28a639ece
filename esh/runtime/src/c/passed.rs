//! The addresses that the calls of C in progress were given. A thread that the end of the program has halted still needs those,
//! and its frames would not tell them from what it is done with.

use super::{Address, Boundary};
use crate::Value;

/// How many of one call's are noted.
pub const MOST_PASSED: usize = 16;
/// Linux maps nothing below this by default.
const LOWEST_ADDRESS: Address = 1 << 16;

/// Those of one call. Native code leaves this as it is for a call with no pointer, and after any call.
#[derive(Clone, Copy)]
pub(crate) struct Passed {
    /// What [`Boundary::function`] is during that call.
    pub callee: Value,
    pub count: usize,
    pub addresses: [Address; MOST_PASSED],
}

impl Passed {
    pub(super) const NONE: Self = Self { callee: Value::FALSE, count: 0, addresses: [0; _] };

    /// Notes those of `words` that may be addresses.
    #[inline]
    pub(super) fn note(&mut self, callee: Value, words: impl Iterator<Item = Address>) {
        let places = self.addresses.iter_mut().zip(words.filter(|&word| word >= LOWEST_ADDRESS));
        (self.callee, self.count) = (callee, places.map(|(place, address)| *place = address).count());
    }

    fn addresses_for(&self, callee: Value) -> &[Address] {
        &self.addresses[..if self.callee == callee { self.count } else { 0 }]
    }
}

impl Boundary {
    /// Those of the running call, with no stale word that would keep an object.
    pub(super) fn passed_now(&self) -> Passed {
        let mut passed = Passed::NONE;
        passed.note(self.function, self.passed.addresses_for(self.function).iter().copied());
        passed
    }

    fn passed_by_call(&self) -> impl Iterator<Item = &[Address]> {
        let outer = self.interrupted.iter().map(|record| record.passed.addresses_for(record.function));
        outer.chain([self.passed.addresses_for(self.function)])
    }

    /// Those of all the thread's calls, if it [has noted them](Self::has_noted_all).
    pub(crate) fn all_passed(&self) -> impl Iterator<Item = Address> {
        self.passed_by_call().flatten().copied()
    }

    pub(crate) fn has_noted_all(&self) -> bool {
        self.passed_by_call().all(|addresses| addresses.len() < MOST_PASSED)
    }
}
