//! The front end, seen from outside: what it reads, what each step prints, and what it refuses.

mod bytecode;
mod components;
mod forms;
mod libraries;
mod limits;
mod macros;
mod names;
mod passes;
mod reader;
mod session;
