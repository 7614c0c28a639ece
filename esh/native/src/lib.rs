//! The native back end of esh: bytecode to machine code, by Cranelift.
//!
//! Every instruction has a fast path for its common case. Where that does not apply, the code either
//! *exits*, handing its frame to the interpreter, or calls the primitive and *rejoins*. An exit lets the
//! code after it count on what the fast path checked, which is what keeps doubles unboxed; it is used until
//! the interpreter has seen the guess fail. Rejoining is always right, and needs no feedback.

mod arithmetic;
mod barrier;
mod c_call;
mod c_data;
mod call;
mod cxx_call;
mod emit;
mod flow;
mod jit;
mod objects;
mod operand;
mod translate;

pub use jit::Jit;
