//! Looking at a value whose type the host does not know.

use esh_runtime::object::{Bytevector, Symbol, Text};
use esh_runtime::{Result as RawResult, Thread, Value as Raw};

use crate::{Context, Result, Value};

/// A copy of a value, if that is plain data.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum View {
    /// The value of a form that has none to give.
    Unspecified,
    /// `#t` or `#f`.
    Boolean(bool),
    /// An exact integer that fits.
    Integer(i64),
    /// A double.
    Real(f64),
    /// A string.
    String(String),
    /// The name of a symbol.
    Symbol(String),
    /// A bytevector.
    Bytes(Vec<u8>),
    /// The address that a C pointer or function has.
    Pointer(usize),
    /// Anything else.
    Other,
}

fn view(thread: &mut Thread, value: Raw) -> RawResult<View> {
    let scalar = value
        .to()
        .map(View::Boolean)
        .or_else(|| value.to().map(View::Integer))
        .or_else(|| value.as_flonum().map(View::Real));
    let bytes = || value.to::<Bytevector>().map(|bytes| View::Bytes(bytes.as_slice().to_vec()));
    let symbol = || value.to::<Symbol>().map(|symbol| View::Symbol(symbol.name().to_owned()));
    Ok(match value.to::<Text>() {
        Some(text) => View::String(text.as_str(thread)?.to_owned()),
        None if value == Raw::UNSPECIFIED => View::Unspecified,
        None => scalar
            .or_else(bytes)
            .or_else(symbol)
            .or_else(|| thread.live_address(value).map(View::Pointer))
            .unwrap_or(View::Other),
    })
}

impl Context {
    /// What kind of plain data `value` is, with its content.
    pub fn view(&mut self, value: &Value) -> Result<View> {
        self.attempt(|thread| view(thread, value.raw(thread)?))
    }
}
