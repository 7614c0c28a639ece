//! The machine code through which the runtime calls C on x86-64. Native code does the same inline.
//!
//! It is called with C's arguments and the thread in `r15`. It pushes the registers that C preserves, which may
//! hold the only reference to an object, and marks the thread as away. If the thread is not away at the same place
//! when C returns, there are callbacks to be done with: one on standby, or those that a `longjmp` has left.

use std::arch::{asm, global_asm};
use std::mem::offset_of;

use esh_macros::primitive;

use super::Address;
use crate::{Result, Thread, Value};

/// What the frame holds below its frame pointer: four registers, and room for the four of a result.
const FRAME_BYTES: usize = 64;

global_asm!(
    r#"
    .text
    .p2align 4
    .globl esh_cross
    .hidden esh_cross
    .type esh_cross, @function
    esh_cross:
        push rbp
        mov rbp, rsp
        .irp register, rbx, r12, r13, r14
            push \register
        .endr
        lea rsp, [rbp - {frame_bytes}]
        mov r10, [r15 + {errno_location}]
        mov r11d, [r15 + {errno}]
        mov [r10], r11d
        mov [r15 + {away_at}], rsp
        mov eax, 8
        call [r15 + {target}]
        mov rsi, [r15 + {away_at}]
        mov qword ptr [r15 + {away_at}], 0
        mov r10, [r15 + {errno_location}]
        mov r11d, [r10]
        mov [r15 + {errno}], r11d
        cmp rsp, [r15 + {stack_limit}]
        jb 3f
        cmp rsp, rsi
        jne 3f
    2:  add rsp, 32
        .irp register, r14, r13, r12, rbx, rbp
            pop \register
        .endr
        ret
    3:  lea rbp, [rsp + {frame_bytes}]
        mov [rsp], rax
        mov [rsp + 8], rdx
        movsd [rsp + 16], xmm0
        movsd [rsp + 24], xmm1
        mov rdi, r15
        mov rsi, rsp
        call {come_back_slowly}
        mov rax, [rsp]
        mov rdx, [rsp + 8]
        movsd xmm0, [rsp + 16]
        movsd xmm1, [rsp + 24]
        jmp 2b

        .globl esh_jump_back
        .hidden esh_jump_back
    esh_jump_back:
        mov rsp, [r15 + {away_at}]
        mov rbp, [r15 + {caller_frame}]
        xor eax, eax
        jmp [rsp - 8]
    "#,
    frame_bytes = const FRAME_BYTES,
    caller_frame = const offset_of!(Thread, caller.frame),
    stack_limit = const offset_of!(Thread, stack_limit),
    away_at = const offset_of!(Thread, presence.away_at),
    target = const offset_of!(Thread, boundary.target),
    errno = const offset_of!(Thread, boundary.errno),
    errno_location = const offset_of!(Thread, boundary.errno_location),
    come_back_slowly = sym come_back_slowly,
);

unsafe extern "C" {
    fn esh_cross();
    /// Drops C's frames, and returns from the call at which the thread in `r15` is away. Native code has lost its
    /// registers then, but the safe point that comes next does not return to it.
    pub(super) fn esh_jump_back();
}

/// Waits for a collection that began while the thread was away, and forgets the callbacks below the call.
extern "C" fn come_back_slowly(thread: &mut Thread, away_at: usize) {
    thread.come_back_from(away_at);
    thread.forget_callbacks_below(away_at);
}

/// The same for native code, whose stack pointer passes for a fixnum, and then a safe point.
#[primitive("%back-from-c")]
fn back_from_c(thread: &mut Thread, away_at: Value) -> Result<Value> {
    let caller = thread.caller;
    come_back_slowly(thread, away_at.bits() as usize);
    (thread.caller, thread.boundary.function) = (caller, Value::FALSE);
    crate::engine::poll(thread)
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
