//! The frames that the kernel makes for a signal handler.

use crate::c::Address;
use crate::tools::unwind;

/// The code that makes the `rt_sigreturn` system call.
pub(super) const SIGRETURN: [u8; 9] = [0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05];

/// Whether a callback whose stack arguments would be at `stack` was called by the kernel, as a signal
/// handler: then it returns to code that makes the `rt_sigreturn` system call.
///
/// # Safety
/// `stack` must be what the callback entry passed.
pub(in crate::c) unsafe fn is_signal_frame(stack: *const u64) -> bool {
    // SAFETY: the return address lies below the stack arguments.
    unsafe { ends_handler(stack.sub(1).read() as Address) }
}

/// # Safety
/// `return_address` is that of a frame.
unsafe fn ends_handler(return_address: Address) -> bool {
    // SAFETY: code goes on for as long as it matches.
    SIGRETURN.iter().zip(return_address..).all(|(&byte, at)| unsafe { (at as *const u8).read() } == byte)
}

/// Whether the frames of C and Rust above this one include a signal handler's.
pub(in crate::c) fn is_in_handler() -> bool {
    let mut is_found = false;
    unwind(None, &mut |frame| {
        // SAFETY: the unwinder has found the address. The outermost frame has none.
        is_found = frame.return_address != 0 && unsafe { ends_handler(frame.return_address) };
        !is_found
    });
    is_found
}

/// The instruction and frame pointers of interrupted code.
pub(crate) fn interrupted_at(context: &libc::ucontext_t) -> (Address, Address) {
    let register = |number: libc::c_int| context.uc_mcontext.gregs[number as usize] as Address;
    (register(libc::REG_RIP), register(libc::REG_RBP))
}

/// Makes interrupted code go on at `instruction` instead, with `thread` in the pinned register.
pub(in crate::c) fn resume_at(
    context: &mut libc::ucontext_t,
    instruction: Address,
    thread: *mut crate::Thread,
) {
    context.uc_mcontext.gregs[libc::REG_RIP as usize] = instruction as i64;
    context.uc_mcontext.gregs[libc::REG_R15 as usize] = thread as i64;
}
