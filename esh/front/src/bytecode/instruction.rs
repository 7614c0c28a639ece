//! The instruction set: the one list that the compiler, the verifier, the interpreter and the native
//! back end all match on.
//!
//! A procedure has a fixed number of registers. Its arguments arrive in the first ones. No closure
//! ever refers to a register, and a variable that `set!` changes lives in a box, so that a frame can
//! be copied by a continuation or moved between the interpreter and native code at any instruction.

use serde::{Deserialize, Serialize};

use super::{Binary, Ternary, Unary};

/// How many arguments of a call travel in the registers of the machine.
pub const REGISTER_ARGUMENTS: usize = 4;

/// The number of a register in the current frame.
pub type Register = u16;

/// The position of an instruction in its procedure's code.
pub type Label = u32;

/// One step of a procedure. Each reads all its operands before it writes `to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Instruction {
    /// Copies a register.
    Move { to: Register, from: Register },
    /// Loads `constants[index]`.
    Constant { to: Register, index: u32 },
    /// Loads `globals[index]`; an error if it is unbound.
    Global { to: Register, index: u32 },
    /// Assigns `globals[index]`; an error if it is unbound.
    SetGlobal { from: Register, index: u32 },
    /// Binds `globals[index]`.
    DefineGlobal { from: Register, index: u32 },
    /// Loads what the running closure captured at `index`.
    Captured { to: Register, index: u16 },
    /// Loads the running closure.
    CurrentClosure { to: Register },
    /// Makes a closure of `procedures[index]`, capturing what its `captures` list.
    Closure { to: Register, index: u32 },
    /// Fills in a capture of a closure that was just made, to tie a recursive group.
    SetCaptured { closure: Register, index: u16, from: Register },
    /// Makes a box that holds `from`.
    MakeBox { to: Register, from: Register },
    /// Loads the content of a box.
    Unbox { to: Register, cell: Register },
    /// Replaces the content of a box.
    SetBox { cell: Register, from: Register },
    /// Raises an error that names the symbol `constants[name]` if `value` is still unassigned.
    CheckAssigned { value: Register, name: u32 },
    /// Goes to `target`. Only a jump to a [`Instruction::Loop`] may go backward.
    Jump { target: Label },
    /// Goes forward to `target` if `test` is `#f`.
    JumpIfFalse { test: Register, target: Label },
    /// Goes forward to `target` unless `test` is `#f`.
    JumpIfTrue { test: Register, target: Label },
    /// Starts a loop: a safe point, and a place where native code can take over.
    Loop,
    /// Calls `callee` with the `count` registers after it. It changes no register but `to`.
    Call { to: Register, callee: Register, count: u16 },
    /// Replaces this frame with a call of `callee` on the `count` registers after it.
    TailCall { callee: Register, count: u16 },
    /// Returns `from`, which may stand for several values.
    Return { from: Register },
    /// Spreads the values that `from` stands for over `count` registers starting at `to`, with a list
    /// of the others in one more if `rest`; an error if their number does not fit.
    Receive { to: Register, from: Register, count: u16, rest: bool },
    /// Applies an integrated primitive to one operand.
    Unary { operation: Unary, to: Register, operand: Register },
    /// Applies an integrated primitive to two operands.
    Binary { operation: Binary, to: Register, left: Register, right: Register },
    /// Applies an integrated primitive to the three registers starting at `first`.
    Ternary { operation: Ternary, to: Register, first: Register },
    /// Lets a debugger stop here. Only debuggable code has any, and native code passes over them.
    Step(Moment),
}

/// What is happening at a [`Instruction::Step`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Moment {
    /// A procedure has been called.
    Entered,
    /// An expression is about to be evaluated.
    Before,
    /// The call just before has returned.
    Returned,
    /// The tail call just after is about to be made.
    Leaving,
}

const _: () = assert!(size_of::<Instruction>() == 8);
