//! Walks the frames of C and Rust on x86-64.
//!
//! The system's unwinder follows their call-frame information. esh's own stubs have none, but each keeps a frame
//! pointer, so where the unwinder stops it is started again from the frame above.

use std::arch::global_asm;
use std::ffi::{c_int, c_void};

use crate::c::Address;

/// A frame that is waiting for a call to return.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct MachineFrame {
    pub return_address: Address,
    pub stack_pointer: Address,
    pub frame_pointer: Address,
}

/// The number of `rbp` in DWARF.
const FRAME_POINTER: c_int = 6;
/// What a trace function tells the unwinder.
const GO_ON: c_int = 0;
const STOP: c_int = 4;
/// How many frames of one call of C a backtrace looks at.
const MAX_FRAMES: usize = 256;

type Trace = extern "C" fn(*mut c_void, *mut c_void) -> c_int;

// This calls the unwinder, and tells it that its own caller is the `MachineFrame` in `rdi`. The three escapes
// say: the frame's address is [rbx + 8], the return address is at rbx, and rbp is at rbx + 16.
global_asm!(
    r#"
    .text
    .p2align 4
    .globl esh_unwind_from
    .hidden esh_unwind_from
    .type esh_unwind_from, @function
    esh_unwind_from:
        .cfi_startproc
        push rbx
        mov rbx, rdi
        .cfi_escape 0x0f, 3, 0x73, 8, 0x06
        .cfi_escape 0x10, 16, 2, 0x73, 0
        .cfi_escape 0x10, 6, 2, 0x73, 16
        mov rdi, rsi
        mov rsi, rdx
        call {backtrace}@PLT
        pop rbx
        ret
        .cfi_endproc
    "#,
    backtrace = sym _Unwind_Backtrace,
);

unsafe extern "C" {
    fn esh_unwind_from(frame: &MachineFrame, trace: Trace, data: *mut c_void);
    fn _Unwind_Backtrace(trace: Trace, data: *mut c_void) -> c_int;
    fn _Unwind_GetIP(context: *mut c_void) -> Address;
    fn _Unwind_GetCFA(context: *mut c_void) -> Address;
    fn _Unwind_GetGR(context: *mut c_void, register: c_int) -> Address;
}

/// Shows `visit` each frame from `start`, or else from here, until it gives false or one has no call-frame
/// information. It takes no lock and allocates nothing.
pub(crate) fn unwind(start: Option<&MachineFrame>, mut visit: &mut dyn FnMut(MachineFrame) -> bool) {
    extern "C" fn trace(context: *mut c_void, data: *mut c_void) -> c_int {
        // SAFETY: the unwinder passes its context, in which `rbp` is always known, and the `visit` below.
        let goes_on = unsafe {
            (*data.cast::<&mut dyn FnMut(MachineFrame) -> bool>())(MachineFrame {
                return_address: _Unwind_GetIP(context),
                stack_pointer: _Unwind_GetCFA(context),
                frame_pointer: _Unwind_GetGR(context, FRAME_POINTER),
            })
        };
        if goes_on { GO_ON } else { STOP }
    }
    let data = (&raw mut visit).cast();
    // SAFETY: a `MachineFrame` is made only of a frame that is on the stack.
    unsafe {
        match start {
            Some(frame) => esh_unwind_from(frame, trace, data),
            None => _ = _Unwind_Backtrace(trace, data),
        }
    }
}

impl MachineFrame {
    /// The caller of the frame whose frame pointer is `frame`, which must be on the stack.
    pub(crate) fn above(frame: Address) -> Self {
        // SAFETY: a frame pointer points to the one before it, and a return address follows that.
        let [frame_pointer, return_address] = unsafe { (frame as *const [Address; 2]).read_unaligned() };
        Self { return_address, stack_pointer: frame + size_of::<[Address; 2]>(), frame_pointer }
    }

    /// Shows `visit` the return address of each frame from this one up to the stack address `end`.
    pub(super) fn walk(mut self, end: Address, visit: &mut dyn FnMut(Address)) {
        let mut room = 0..MAX_FRAMES;
        loop {
            let (mut last, mut is_own) = (self, true);
            unwind(Some(&self), &mut |frame| {
                // The first is that of the stub above.
                if !std::mem::take(&mut is_own) {
                    last = frame;
                    if frame.stack_pointer >= end || room.next().is_none() {
                        return false;
                    }
                    visit(frame.return_address);
                }
                true
            });
            if room.is_empty() || !(last.stack_pointer..end).contains(&last.frame_pointer) {
                return;
            }
            self = Self::above(last.frame_pointer);
        }
    }

    /// Those addresses.
    pub(super) fn return_addresses(self, end: Address) -> Vec<Address> {
        let mut addresses = Vec::new();
        self.walk(end, &mut |address| addresses.push(address));
        addresses
    }
}
