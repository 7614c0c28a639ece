//! The machine's side of a stop: the saved registers, the code around a system call, and the routine in
//! which an interrupted call goes on.

use std::arch::{asm, global_asm};
use std::ffi::{c_int, c_long, c_void};
use std::{array, ptr, slice};

use libc::{REG_R8, REG_R9, REG_R10, REG_RAX, REG_RCX, REG_RDI, REG_RDX, REG_RIP, REG_RSI, REG_RSP};

use super::interrupted::Call;
use super::signal::{self, Mask};
use crate::c_memory::is_readable;
use crate::kernel;

const SYSCALL: [u8; 2] = [0x0f, 0x05];

// `esh_gc_wait` puts a mask in force, makes a call, and blocks all signals again. It leaves the stack and the
// callee-saved registers alone, so that `return_to_wait` can return in its place.
//
// The restorer has no unwind information, nor has the byte before it. Unwinders and debuggers then know a
// signal frame by these exact instructions.
global_asm!(
    ".pushsection .text.esh_gc_wait, \"ax\", @progbits",
    ".irp name, esh_gc_wait, esh_gc_wait_returned, esh_gc_restorer",
    ".globl \\name",
    ".hidden \\name",
    ".endr",
    "esh_gc_wait:",
    ".cfi_startproc",
    "mov r9, rdi",
    "mov edi, {set_mask}",
    "xor edx, edx",
    "mov r10d, {mask_bytes}",
    "mov eax, {sigprocmask}",
    "syscall",
    "mov rax, [r9]",
    "mov rdi, [r9 + 8]",
    "mov rsi, [r9 + 16]",
    "mov rdx, [r9 + 24]",
    "mov r10, [r9 + 32]",
    "mov r8, [r9 + 40]",
    "mov r9, [r9 + 48]",
    "syscall",
    "esh_gc_wait_returned:",
    "mov r9, rax",
    "mov edi, {set_mask}",
    "lea rsi, [rip + {all}]",
    "xor edx, edx",
    "mov r10d, {mask_bytes}",
    "mov eax, {sigprocmask}",
    "syscall",
    "mov rax, r9",
    "ret",
    ".cfi_endproc",
    "nop",
    "esh_gc_restorer:",
    "mov rax, {sigreturn}",
    "syscall",
    ".popsection",
    set_mask = const libc::SIG_SETMASK,
    mask_bytes = const signal::MASK_BYTES,
    sigprocmask = const libc::SYS_rt_sigprocmask,
    sigreturn = const libc::SYS_rt_sigreturn,
    all = sym ALL_SIGNALS,
);

static ALL_SIGNALS: Mask = signal::ALL;

/// How a call in [`wait`] ended.
#[repr(C)]
pub(super) struct Outcome {
    pub result: isize,
    /// Whether a stop came before the call or as it ended, so that it may have been cut short.
    pub was_stopped: bool,
}

unsafe extern "C-unwind" {
    /// Makes a call with `mask` in force. It is for the handler, in which all signals are blocked.
    #[link_name = "esh_gc_wait"]
    pub(super) fn wait(call: &Call, mask: &Mask) -> Outcome;
    fn esh_gc_wait_returned();
    fn esh_gc_restorer();
}

pub(super) fn restorer() -> usize {
    esh_gc_restorer as *const () as usize
}

/// Whether a thread at this instruction is in [`wait`], and has not yet seen the call's result.
pub(super) fn is_waiting(program_counter: usize) -> bool {
    (wait as *const () as usize..=esh_gc_wait_returned as *const () as usize).contains(&program_counter)
}

/// Where the kernel leaves a thread whose system call a signal has interrupted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    /// Back at the instruction, to make the call again.
    Before,
    /// Past it, with a result.
    After,
}

/// The registers that the thread gets back when the handler returns.
#[derive(Clone, Copy)]
pub(super) struct Context(*mut libc::ucontext_t);

impl Context {
    /// # Safety
    ///
    /// This is a handler's third argument, and the result is used only in that handler.
    pub unsafe fn new(context: *mut c_void) -> Self {
        Self(context.cast())
    }

    fn get(self, register: c_int) -> usize {
        // SAFETY: The context is valid throughout the handler.
        unsafe { (*self.0).uc_mcontext.gregs[register as usize] as usize }
    }

    fn set(self, register: c_int, value: usize) {
        // SAFETY: The context is valid throughout the handler.
        unsafe { (*self.0).uc_mcontext.gregs[register as usize] = value as i64 };
    }

    /// The signals that the thread itself has blocked.
    pub fn mask(self) -> Mask {
        // SAFETY: The kernel's set is the start of the library's.
        unsafe { (&raw const (*self.0).uc_sigmask).cast::<Mask>().read() }
    }

    pub fn stack_pointer(self) -> usize {
        self.get(REG_RSP)
    }

    /// The address after the `syscall` instruction, which the instruction leaves in `rcx`.
    pub fn return_address(self) -> usize {
        self.get(REG_RCX)
    }

    pub fn arguments(self) -> [usize; 6] {
        [REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9].map(|register| self.get(register))
    }

    /// The result after a call, and its number before it.
    pub fn accumulator(self) -> isize {
        self.get(REG_RAX) as isize
    }

    /// Gives `None` unless the thread has come straight from a system call.
    pub fn position(self) -> Option<Position> {
        let position = match self.return_address().wrapping_sub(self.get(REG_RIP)) {
            0 => Position::After,
            2 => Position::Before,
            _ => return None,
        };
        code_before(self.return_address()).ends_with(&SYSCALL).then_some(position)
    }

    /// Ends the call. Clearing `rcx` keeps a stop that follows at once from taking it up again.
    pub fn finish_call(self, result: isize) {
        self.set(REG_RIP, self.return_address());
        self.set(REG_RAX, result as usize);
        self.set(REG_RCX, 0);
    }

    /// The number of the call that has just returned, if the code before it shows that.
    pub fn decode_number(self) -> Option<c_long> {
        const EAX: u8 = 0;
        const EDI: u8 = 7;
        const WRAPPER_BYTES: usize = 32;

        let address = self.return_address();
        if address.wrapping_sub(libc::syscall as *const () as usize) > WRAPPER_BYTES {
            return constant_in(EAX, code_before(address).strip_suffix(&SYSCALL)?);
        }
        // SAFETY: The library's `syscall` has no frame, so its return address is on top of the stack.
        match code_before(unsafe { *(self.stack_pointer() as *const usize) }) {
            [code @ .., 0xe8, _, _, _, _] | [code @ .., 0xff, 0x15, _, _, _, _] => constant_in(EDI, code),
            _ => None,
        }
    }

    /// If the signal came during [`wait`], makes that return, and does not return itself. So stops do not
    /// nest deeper than two, and without a `sigreturn` the kernel remembers the interrupted call.
    ///
    /// # Safety
    ///
    /// The frames of this handler have nothing to drop.
    pub unsafe fn return_to_wait(self) {
        if !is_waiting(self.get(REG_RIP)) {
            return;
        }
        let has_returned = self.get(REG_RIP) == esh_gc_wait_returned as *const () as usize;
        let result = if has_returned { self.accumulator() } else { kernel::error(libc::EINTR) };
        let kept = [libc::REG_RBX, libc::REG_RBP, libc::REG_R12, libc::REG_R13, libc::REG_R14, libc::REG_R15];
        let registers: [usize; 7] = array::from_fn(|index| self.get(*kept.get(index).unwrap_or(&REG_RSP)));
        // SAFETY: These are the registers with which `wait` was called, and all signals are blocked.
        unsafe {
            asm!(
                "mov rbx, [rdi]",
                "mov rbp, [rdi + 8]",
                "mov r12, [rdi + 16]",
                "mov r13, [rdi + 24]",
                "mov r14, [rdi + 32]",
                "mov r15, [rdi + 40]",
                "mov rsp, [rdi + 48]",
                "ret",
                in("rdi") ptr::from_ref(&registers), in("rax") result, in("rdx") 1,
                options(noreturn),
            );
        }
    }
}

/// The last few bytes before `address`, or none if they cannot be read.
fn code_before(address: usize) -> &'static [u8] {
    const BYTES: usize = 40;

    let page = address.wrapping_sub(1) & !(kernel::SYSTEM_PAGE_BYTES - 1);
    let start = address.wrapping_sub(BYTES);
    if !is_readable(page) {
        return &[];
    }
    let start = if start >= page || is_readable(start) { start } else { page };
    // SAFETY: The pages are readable, and code that a thread is in stays mapped.
    unsafe { slice::from_raw_parts(start as *const u8, address - start) }
}

/// The small constant that `code` leaves in a register, if it ends by loading one and then only moves
/// values into other registers, which is how compilers prepare a call.
fn constant_in(register: u8, code: &[u8]) -> Option<c_long> {
    (0..code.len()).rev().find_map(|start| {
        let (constant, mut rest) = match code[start..] {
            [opcode, low, high @ 0..=1, 0, 0, ref rest @ ..] if opcode == 0xb8 + register => {
                (u16::from_le_bytes([low, high]), rest)
            }
            // Only a prefix tells `xor eax, eax` from the same for `r8d`, so more is asked of a zero.
            [0x31, 0xc0] if register == 0 && code[..start].last() != Some(&0x45) => (0, &[][..]),
            _ => return None,
        };
        while !rest.is_empty() {
            let (destination, length) = decode_move(rest)?;
            rest = rest.get(length..).filter(|_| destination != register)?;
        }
        Some(constant.into())
    })
}

/// The destination and the length of a `mov`, `lea` or `xor` into a register.
fn decode_move(code: &[u8]) -> Option<(u8, usize)> {
    let prefix = code.first().copied().filter(|byte| byte & 0xf0 == 0x40);
    let (extensions, prefix_length) = (prefix.unwrap_or(0), usize::from(prefix.is_some()));
    let in_base_field = |bits: u8| bits & 7 | (extensions & 1) << 3;
    let (destination, length) = match code[prefix_length..] {
        [opcode @ 0xb8..=0xbf, ..] if extensions & 8 == 0 => (in_base_field(opcode), 5),
        [0x89 | 0x31, operands @ 0xc0..=0xff, ..] => (in_base_field(operands), 2),
        [0x8b | 0x8d | 0x63, operands, ..] => {
            let (mode, base) = (operands >> 6, operands & 7);
            let displacement_length = match mode {
                0 if base == 5 => 4,
                1 => 1,
                2 => 4,
                _ => 0,
            };
            let index_length = usize::from(mode != 3 && base == 4);
            (operands >> 3 & 7 | (extensions & 4) << 1, 2 + index_length + displacement_length)
        }
        _ => return None,
    };
    Some((destination, prefix_length + length))
}

#[cfg(test)]
mod tests {
    use super::constant_in;

    #[test]
    fn a_number_is_decoded_only_if_nothing_can_have_changed_it() {
        let load = [0xb8, 0x2d, 0, 0, 0];
        let after = |rest: &[u8]| constant_in(0, &[&load, rest].concat());
        assert_eq!(after(&[]), Some(0x2d));
        // mov rdx, [rsp + 16]; mov edi, ebx; xor r8d, r8d
        assert_eq!(after(&[0x48, 0x8b, 0x54, 0x24, 0x10, 0x89, 0xdf, 0x45, 0x31, 0xc0]), Some(0x2d));
        assert_eq!(after(&[0x31, 0xc0]), Some(0));
        // mov eax, r8d
        assert_eq!(after(&[0x44, 0x89, 0xc0]), None);
        // syscall
        assert_eq!(after(&[0x0f, 0x05]), None);
    }
}
