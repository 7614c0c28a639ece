//! The machine code of trampolines on x86-64.

use std::arch::naked_asm;

use crate::trampoline::HALF_BYTES;

/// The size of a trampoline, and of its slot of data.
pub const TRAMPOLINE_BYTES: usize = 16;

/// How many integer and pointer arguments leave a register free for one more.
pub const MAX_BOUND_INTEGERS: usize = 5;

/// The code of every trampoline. It jumps to the second word of its slot, with its own address in r10.
pub fn trampoline_code() -> [u8; TRAMPOLINE_BYTES] {
    let mut code = [0xcc; TRAMPOLINE_BYTES];
    // lea r10, [trampoline]; jmp [slot + 8]. Each displacement counts from the end of its instruction.
    code[..3].copy_from_slice(&[0x4c, 0x8d, 0x15]);
    code[3..7].copy_from_slice(&(-7i32).to_le_bytes());
    code[7..9].copy_from_slice(&[0xff, 0x25]);
    code[9..13].copy_from_slice(&(HALF_BYTES as u32 + 8 - 13).to_le_bytes());
    code
}

/// An entry for a trampoline whose data points to a function and a word. It calls the function with the word before
/// its own arguments, and leaves alone the stack, the vector registers and the count of those in rax.
#[unsafe(naked)]
pub unsafe extern "C" fn prepend_argument() {
    naked_asm!(
        "mov r11, [r10 + {slot}]",
        "mov r9, r8",
        "mov r8, rcx",
        "mov rcx, rdx",
        "mov rdx, rsi",
        "mov rsi, rdi",
        "mov rdi, [r11 + 8]",
        "jmp [r11]",
        slot = const HALF_BYTES,
    )
}
