//! The machine code through which every call of C goes, on x86-64.
//!
//! It is called with C's arguments and the thread in `r15`. It pushes the registers that C preserves, which may
//! hold the only reference to an object, and marks the thread as away. That frame is also where an escape that
//! must jump over C lands, and where a `longjmp` over callbacks is noticed.

use std::arch::{asm, global_asm};
use std::mem::offset_of;

use super::Address;
use crate::Thread;
use crate::engine::Stretch;

/// What the frame holds below its frame pointer: four registers, the stretch, and a word that keeps it aligned.
const FRAME_BYTES: usize = 48;

global_asm!(
    r#"
    .macro esh_crossing name, has_stack_arguments
        .p2align 4
        .globl \name
        .hidden \name
        .type \name, @function
    \name:
        push rbp
        mov rbp, rsp
        push rbx
        push r12
        push r13
        push r14
        push qword ptr [r15 + {stretch}]
        push rax
        mov rax, rsp
    .if \has_stack_arguments
        mov r10, [r15 + {stack_bytes}]
        sub rsp, r10
        and rsp, -16
    2:  mov r11, [rbp + 8 + r10]
        mov [rsp + r10 - 8], r11
        sub r10, 8
        jnz 2b
    .endif
        mov r10, [r15 + {errno_location}]
        mov r11d, [r15 + {errno}]
        mov [r10], r11d
        mov [r15 + {away_at}], rax
        mov eax, 8
        call [r15 + {target}]
    .endm
    .text

    esh_crossing esh_cross_with_stack, 1
        jmp esh_back_from_c

    esh_crossing esh_cross, 0
    esh_back_from_c:
        mov qword ptr [r15 + {away_at}], 0
        mov r10, [r15 + {errno_location}]
        mov r11d, [r10]
        mov [r15 + {errno}], r11d
        cmp rsp, [r15 + {stack_limit}]
        jb 3f
        mov r10, [r15 + {stretch}]
        cmp r10, [rbp - 40]
        jne 3f
        leave
        ret
    3:  lea rsp, [rbp - {frame_bytes} - 32]
        mov [rsp], rax
        mov [rsp + 8], rdx
        movsd [rsp + 16], xmm0
        movsd [rsp + 24], xmm1
        mov rdi, r15
        lea rsi, [rbp - {frame_bytes}]
        mov rdx, [rbp - 40]
        call {come_back_slowly}
        mov rax, [rsp]
        mov rdx, [rsp + 8]
        movsd xmm0, [rsp + 16]
        movsd xmm1, [rsp + 24]
        leave
        ret

        .globl esh_jump_back
        .hidden esh_jump_back
    esh_jump_back:
        mov rsp, [r15 + {away_at}]
        lea rbp, [rsp + {frame_bytes}]
        mov rbx, [rbp - 8]
        mov r12, [rbp - 16]
        mov r13, [rbp - 24]
        mov r14, [rbp - 32]
        xor eax, eax
        jmp esh_back_from_c
    "#,
    frame_bytes = const FRAME_BYTES,
    stretch = const offset_of!(Thread, stretch),
    stack_limit = const offset_of!(Thread, stack_limit),
    away_at = const offset_of!(Thread, presence.away_at),
    target = const offset_of!(Thread, boundary.target),
    stack_bytes = const offset_of!(Thread, boundary.stack_bytes),
    errno = const offset_of!(Thread, boundary.errno),
    errno_location = const offset_of!(Thread, boundary.errno_location),
    come_back_slowly = sym come_back_slowly,
);

unsafe extern "C" {
    fn esh_cross();
    fn esh_cross_with_stack();
    /// Drops C's frames, back to the crossing at which the thread in `r15` is away.
    pub(super) fn esh_jump_back();
}

/// What to call, with C's arguments, to reach the function at the boundary's target. `%al` is set for it.
pub fn crossing(has_stack_arguments: bool) -> Address {
    (if has_stack_arguments { esh_cross_with_stack } else { esh_cross }) as *const () as Address
}

/// Waits for a collection that began while the thread was away, and forgets the callbacks that C jumped out of.
extern "C" fn come_back_slowly(thread: &mut Thread, away_at: usize, stretch: *mut Stretch) {
    thread.come_back_from(away_at);
    if thread.stretch != stretch {
        thread.forget_callbacks_below(away_at);
    }
}

impl Thread {
    /// Calls `function` with four words, by way of a crossing.
    ///
    /// # Safety
    /// That must be a sound call of a C function.
    pub(super) unsafe fn cross_with(&mut self, function: Address, words: [usize; 4]) {
        self.boundary.target = function;
        // SAFETY: the caller's promise, and the crossing keeps C's calling convention.
        unsafe {
            asm!("call {}", sym esh_cross, in("rdi") words[0], in("rsi") words[1], in("rdx") words[2], in("rcx") words[3], in("r15") self as *mut Self, clobber_abi("C"));
        }
    }
}
