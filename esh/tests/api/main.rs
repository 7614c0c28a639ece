//! The Rust API, used as a host uses it.

mod conversions;
mod dispatch;
mod engines;
mod examples;
mod futures;
mod grants;
mod host;
mod limits;
mod objects;
mod programs;
mod type_names;
