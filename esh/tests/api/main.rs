//! The Rust API, used as a host uses it.

mod engines;
mod host;
mod type_names;
