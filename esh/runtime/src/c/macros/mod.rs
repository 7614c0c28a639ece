//! C's macros as procedures.

use crate::Thread;

pub(super) fn install(_: &mut Thread) {}
