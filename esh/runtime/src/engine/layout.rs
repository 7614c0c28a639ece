//! Where native code finds things, in bytes from the start of the structure that each module is named for.

use esh_gc::{Allocator, Format};

use crate::TypeId;

/// The [`crate::Thread`], whose address is in the pinned register.
pub mod thread {
    use std::mem::offset_of;

    use crate::Thread;

    /// The address below which a safe point needs attention.
    pub const STACK_LIMIT: usize = offset_of!(Thread, stack_limit);
    /// The address of the argument buffer.
    pub const ARGUMENTS: usize = offset_of!(Thread, arguments);
    /// The result of a call that preserves every register.
    pub const RESULT: usize = offset_of!(Thread, result);
    /// The allocator, whose own layout the collector publishes.
    pub const ALLOCATOR: usize = offset_of!(Thread, allocator);
    /// The frame that is calling C.
    pub const CALLER_FRAME: usize = offset_of!(Thread, caller.frame);
    /// The 32-bit site that is calling C.
    pub const CALLER_SITE: usize = offset_of!(Thread, caller.site);
    /// The C function that is running, or `#f`.
    pub const C_FUNCTION: usize = offset_of!(Thread, boundary.function);
    /// The last C function that was given addresses.
    pub const PASSED_TO: usize = offset_of!(Thread, boundary.passed.callee);
    /// How many those were.
    pub const PASSED_COUNT: usize = offset_of!(Thread, boundary.passed.count);
    /// The first of them.
    pub const PASSED: usize = offset_of!(Thread, boundary.passed.addresses);
    /// The program's 32-bit `errno`.
    pub const ERRNO: usize = offset_of!(Thread, boundary.errno);
    /// The address of C's.
    pub const ERRNO_LOCATION: usize = offset_of!(Thread, boundary.errno_location);
    /// The stack pointer at which it has gone into C, or zero while it is running.
    pub const AWAY_AT: usize = offset_of!(Thread, presence.away_at);
    /// The word of C data that goes to or comes from a converting primitive.
    pub const C_WORD: usize = offset_of!(Thread, boundary.word);
    /// The pointers known to be handed over, indexed by their payload over 16.
    pub const HANDED_OVER: usize = offset_of!(Thread, boundary.handed_over);
}

/// A [`crate::code::Template`].
pub mod template {
    /// The address that a call jumps to.
    pub const ENTRY: usize = std::mem::offset_of!(crate::code::Template, entry);
    /// The 32-bit count of its provisional calls that are to be made in earnest.
    pub const OVERRIDES: usize = std::mem::offset_of!(crate::code::Template, overrides);
}

/// A [`crate::code::Global`].
pub mod global {
    /// The value.
    pub const VALUE: usize = std::mem::offset_of!(crate::code::Global, value);
    /// The byte that says how it came by its value.
    pub const STATE: usize = std::mem::offset_of!(crate::code::Global, state);
}

/// What differs if the runtime is laid out otherwise, so that code which was compiled against this one cannot run.
pub(super) fn summary() -> Vec<usize> {
    use thread::{ALLOCATOR, ARGUMENTS, RESULT, STACK_LIMIT};
    let paths = [16, 256].into_iter().filter_map(|bytes| Allocator::fast_path(Format::Tagged, bytes));
    let others = [
        ALLOCATOR,
        ARGUMENTS,
        RESULT,
        STACK_LIMIT,
        thread::C_WORD,
        template::ENTRY,
        template::OVERRIDES,
        global::VALUE,
        global::STATE,
    ];
    let types = TypeId::WIDE.word() as usize;
    paths.flat_map(|path| [path.cursor_offset, path.limit_offset]).chain(others).chain([types]).collect()
}
