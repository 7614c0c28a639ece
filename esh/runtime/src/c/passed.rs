//! The addresses that the calls of C in progress were given. A thread that the end of the program has halted still needs those,
//! and its frames would not tell them from what it is done with.

use std::mem;
use std::ops::Range;
use std::sync::OnceLock;

use super::function::address_of;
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

/// Where libc's code is, which lies between its start and its data.
static LIBC: OnceLock<Range<Address>> = OnceLock::new();

/// Prepares for [`Boundary::may_hold_more`]. It takes the loader's lock, so it cannot be done in a collection.
pub(super) fn locate_libc() {
    unsafe extern "C" {
        static _IO_2_1_stdin_: u8;
    }
    LIBC.get_or_init(|| {
        let data = &raw const _IO_2_1_stdin_;
        // SAFETY: zeros are a valid record, and the call only fills it in.
        let mut found: libc::Dl_info = unsafe { mem::zeroed() };
        // SAFETY: as above.
        let is_found = unsafe { libc::dladdr(data.cast(), &raw mut found) } != 0;
        if is_found { found.dli_fbase.addr()..data.addr() } else { 0..0 }
    });
}

impl Boundary {
    /// Whether a function is running whose frames may have the only pointer to something that it was not given. One of
    /// libc's keeps nothing of the program's from an earlier call.
    pub(crate) fn may_hold_more(&self) -> bool {
        let is_of_libc = |address| LIBC.get().is_some_and(|code| code.contains(&address));
        self.function.is_true() && !address_of(self.function).is_some_and(is_of_libc)
    }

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
