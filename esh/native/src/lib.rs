//! The native back end of esh: bytecode to machine code, by Cranelift.
//!
//! Every instruction has a fast path for its common case. Where that does not apply, the code either
//! *exits*, handing its frame to the interpreter, or calls the primitive and *rejoins*. An exit lets the
//! code after it count on what the fast path checked, which is what keeps doubles unboxed; it is used until
//! the interpreter has seen the guess fail. Rejoining is always right, and needs no feedback.
//!
//! The translation is one walk over the bytecode, which tracks what is known of each register. On that rest the
//! inlining of calls, and objects that are not allocated until something needs their address.

mod ahead;
mod arithmetic;
mod barrier;
mod c_call;
mod c_data;
mod c_macro;
mod c_record;
mod call;
mod callback;
mod complex;
mod crossing;
mod cxx_call;
mod emit;
mod exit;
mod facts;
mod flow;
mod frame;
mod fresh;
mod function;
mod generic;
mod globals;
mod guard;
mod inline;
mod jit;
mod numbers;
mod objects;
mod operand;
mod primitives;
mod provisional;
mod pure;
mod shape;
mod table;
mod translate;

pub use ahead::{Described, Precompiled, compile_ahead};
pub use jit::Jit;
