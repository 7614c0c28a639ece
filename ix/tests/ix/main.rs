//! The importer as its users meet it. These tests need `cc`, libclang, pkg-config and the development
//! packages of the libraries that `compiler.rs` and `libraries.rs` name.

mod cache;
mod compiler;
mod declarations;
mod inline;
mod libraries;
mod macros;
mod program;
mod rust;
mod support;
