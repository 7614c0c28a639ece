//! `va_list`, which a callback receives, as a parameter or for its `...`, and may pass on.
//!
//! A `va_list` parameter is a pointer to a cursor over a caller's arguments, which the callee advances. So
//! each call is given a copy, as by `va_copy`, and the list can be passed on any number of times. The
//! arguments are gone when the callback returns, so its own copy of the cursor is wiped then.

use super::abi::{INTEGER_REGISTERS, SSE_REGISTERS, Usage, WORD_BYTES};
use super::x86_64::Registers;
use super::{Address, Function, Kind, Type};
use crate::object::Closure;
use crate::{Arity, Error, ErrorKind, Result, Thread, Value};

/// The ABI's `struct __va_list_tag`.
#[derive(Default)]
#[repr(C)]
struct Cursor {
    offsets: [u32; 2],
    stack_arguments: Address,
    /// Never null in a live list.
    saved_registers: Address,
}

/// The ABI's register save area, where a list finds the arguments that came in registers.
#[repr(C)]
pub(super) struct SavedRegisters([u64; INTEGER_REGISTERS], [u128; SSE_REGISTERS]);

impl From<&Registers> for SavedRegisters {
    fn from(registers: &Registers) -> Self {
        Self(registers.integers, registers.sses.map(u128::from))
    }
}

/// Whether `procedure` gets the arguments of `...` as a list: it does if it needs one more than the fixed ones.
pub(super) fn takes_rest(function: &Function, procedure: Value) -> bool {
    let fixed = function.parameters.len();
    // A type with no fixed parameters has no prototype, rather than `...`.
    let Some(closure) = procedure.to::<Closure>().filter(|_| function.variadic && fixed > 0) else {
        return false;
    };
    let clauses = &closure.template().procedure.clauses;
    let accepts =
        |count| clauses.iter().any(|clause| Arity::new(clause.required.into(), clause.rest).accepts(count));
    !accepts(fixed) && accepts(fixed + 1)
}

/// The type of the cursor, if a parameter of type `ty` was declared as a `va_list`.
pub(super) fn cursor_type(ty: Type) -> Option<Type> {
    let Kind::Pointer(pointee) = ty.kind else { return None };
    let is_cursor =
        pointee.size() == Some(size_of::<Cursor>()) && pointee.to_string().ends_with("__va_list_tag");
    is_cursor.then_some(pointee)
}

impl Thread {
    /// A fresh copy of the list that `value` is. `cursor` must come from [`cursor_type`].
    pub(super) fn copy_va_list(&mut self, cursor: Type, value: Value) -> Result<Value> {
        let address = (self.record_address(cursor, value))
            .map_err(|_| Error::wrong_type("a va_list that a callback received", value))?;
        // SAFETY: the address is that of a cursor.
        unsafe {
            if (address as *const Cursor).read_unaligned().saved_registers == 0 {
                return Err(Error::new(
                    ErrorKind::Range,
                    "a va_list lasts only while the callback that received it runs",
                ));
            }
            self.load_copy(cursor, address)
        }
    }

    /// What `va_start` gives after arguments of this `usage`. It must be ended while `saved` and `stack` last.
    pub(super) fn start_va_list(
        &mut self,
        usage: Usage,
        saved: &SavedRegisters,
        stack: *const u64,
    ) -> Result<Value> {
        let Some(Kind::Array(cursor, _)) = self.runtime().type_named("va_list")?.map(|ty| ty.kind) else {
            return Err(Error::new(
                ErrorKind::Import,
                "a callback needs stdarg.h to take the rest of its arguments",
            ));
        };
        let offsets = [usage.integers * WORD_BYTES, size_of_val(&saved.0) + usage.sses * size_of::<u128>()];
        let start = Cursor {
            offsets: offsets.map(|offset| offset as u32),
            stack_arguments: stack.wrapping_add(usage.stack_words) as Address,
            saved_registers: &raw const *saved as Address,
        };
        // SAFETY: the local is a cursor, which is what a `va_list` is an array of.
        unsafe { self.load_copy(cursor, &raw const start as Address) }
    }

    /// Ends a list that one of those gave.
    pub(super) fn end_va_list(&self, list: Value) {
        if let Some(pointer) = self.unpack(list) {
            // SAFETY: the pointer is to a collected cursor, which it keeps alive.
            unsafe { (pointer.address as *mut Cursor).write(Cursor::default()) };
        }
    }
}
