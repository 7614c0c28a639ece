//! `esh_value`: plain data as it is, and a hold on anything else.

use std::ffi::c_int;
use std::ptr;

use esh::{Context, Error, Result, Symbol, Value, View};

use crate::{Array, Text, null};

/// The constants of `esh_kind`. C may pass any number, so this is no enum.
mod kind {
    pub const UNSPECIFIED: u32 = 0;
    pub const BOOLEAN: u32 = 1;
    pub const INTEGER: u32 = 2;
    pub const REAL: u32 = 3;
    pub const STRING: u32 = 4;
    pub const SYMBOL: u32 = 5;
    pub const BYTES: u32 = 6;
    pub const POINTER: u32 = 7;
    pub const VARIABLE: u32 = 8;
    pub const OBJECT: u32 = 9;
    pub const ERROR: u32 = 10;
}

/// An `esh_value`.
#[repr(C)]
pub struct Plain {
    kind: u32,
    /// The union, which is passed in memory with the rest.
    word: u64,
    length: usize,
    hold: *mut Hold,
}

struct Hold {
    /// What the value is to Scheme, unless its fields say all.
    content: Option<Result<Value>>,
    /// The text or bytes, and a NUL.
    _copy: Vec<u8>,
}

impl Plain {
    pub(crate) const UNSPECIFIED: Self = Self::bare(kind::UNSPECIFIED, 0);

    const fn bare(kind: u32, word: u64) -> Self {
        Self { kind, word, length: 0, hold: ptr::null_mut() }
    }

    fn holding(kind: u32, word: u64, content: Option<Result<Value>>) -> Self {
        Self { hold: Box::into_raw(Box::new(Hold { content, _copy: Vec::new() })), ..Self::bare(kind, word) }
    }

    fn copying(kind: u32, bytes: impl Into<Vec<u8>>, content: Option<Result<Value>>) -> Self {
        let mut copy: Vec<u8> = bytes.into();
        let length = copy.len();
        copy.push(0);
        Self {
            kind,
            word: copy.as_ptr() as u64,
            length,
            hold: Box::into_raw(Box::new(Hold { content, _copy: copy })),
        }
    }

    pub(crate) fn integer(integer: i64) -> Self {
        Self::bare(kind::INTEGER, integer as u64)
    }

    pub(crate) fn string(text: String) -> Self {
        Self::copying(kind::STRING, text, None)
    }

    /// An address that `owner` keeps good.
    pub(crate) fn pointer(address: usize, owner: Value) -> Self {
        Self::holding(kind::POINTER, address as u64, Some(Ok(owner)))
    }

    pub(crate) fn error(error: Error) -> Self {
        Self::copying(kind::ERROR, error.to_string(), Some(Err(error)))
    }

    pub(crate) fn from_scheme(context: &mut Context, value: Value) -> Result<Self> {
        Ok(match context.view(&value)? {
            View::Unspecified => Self::UNSPECIFIED,
            View::Boolean(truth) => Self::bare(kind::BOOLEAN, truth.into()),
            View::Integer(integer) => Self::integer(integer),
            View::Real(real) => Self::bare(kind::REAL, real.to_bits()),
            View::String(text) => Self::copying(kind::STRING, text, Some(Ok(value))),
            View::Symbol(name) => Self::copying(kind::SYMBOL, name, Some(Ok(value))),
            View::Bytes(bytes) => Self::copying(kind::BYTES, bytes, Some(Ok(value))),
            View::Pointer(address) => Self::pointer(address, value),
            _ => Self::holding(kind::OBJECT, 0, Some(Ok(value))),
        })
    }

    pub(crate) fn to_scheme(&self, context: &mut Context) -> Result<Value> {
        if let Some(content) = self.content() {
            return content.clone();
        }
        match self.kind {
            kind::UNSPECIFIED => context.value(()),
            kind::BOOLEAN => context.value(self.word as u8 != 0),
            kind::INTEGER => context.value(self.word as i64),
            kind::REAL => context.value(f64::from_bits(self.word)),
            kind::STRING => context.value(self.text()?),
            kind::SYMBOL => context.value(Symbol(self.text()?)),
            kind::BYTES => context.value(self.bytes()?.to_vec()),
            kind::POINTER => {
                context.built_in("c-cast").and_then(|cast| context.call(&cast, ("void *", self.word)))
            }
            kind::VARIABLE => context.get(self.text()?),
            other => Err(Error::new(format!("esh did not make this value of kind {other}"))),
        }
    }

    pub(crate) fn is_unspecified(&self) -> bool {
        self.kind == kind::UNSPECIFIED
    }

    pub(crate) fn has_hold_of(&self, other: &Self) -> bool {
        self.hold == other.hold
    }

    fn content(&self) -> Option<&Result<Value>> {
        // SAFETY: a hold lasts until it is released, after which C must not use the value.
        unsafe { self.hold.as_ref() }?.content.as_ref()
    }

    fn bytes(&self) -> Result<&[u8]> {
        if self.word == 0 && (self.kind != kind::BYTES || self.length > 0) {
            return Err(null("text or bytes"));
        }
        // SAFETY: a value of such a kind points to so many bytes.
        let bytes = || unsafe { std::slice::from_raw_parts(self.word as *const u8, self.length) };
        Ok(if self.length == 0 { &[] } else { bytes() })
    }

    fn text(&self) -> Result<&str> {
        str::from_utf8(self.bytes()?).map_err(Error::from_cause)
    }

    fn describe_error(&self, describe: impl FnOnce(&Error) -> Self) -> Self {
        self.content()
            .and_then(|content| content.as_ref().err())
            .map_or_else(|| Self::error(Error::new("this value is no error")), describe)
    }
}

impl Array<Plain> {
    pub(crate) fn to_scheme(&self, context: &mut Context, count: usize) -> Result<Vec<Value>> {
        self.of(count)?.iter().map(|item| item.to_scheme(context)).collect()
    }
}

/// Values that are released when this is dropped.
pub(crate) struct Held(pub Vec<Plain>);

impl Held {
    pub fn new(context: &mut Context, values: Vec<Value>) -> Result<Self> {
        let mut held = Self(Vec::with_capacity(values.len()));
        for value in values {
            held.0.push(Plain::from_scheme(context, value)?);
        }
        Ok(held)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|value| esh_release(value));
    }
}

#[unsafe(no_mangle)]
extern "C" fn esh_retain(value: Plain) -> Plain {
    let content = value.content().cloned();
    match value.kind {
        kind::STRING | kind::SYMBOL | kind::BYTES | kind::VARIABLE | kind::ERROR => {
            value.bytes().map_or_else(Plain::error, |bytes| Plain::copying(value.kind, bytes, content))
        }
        _ if content.is_some() => Plain::holding(value.kind, value.word, content),
        _ => value,
    }
}

#[unsafe(no_mangle)]
extern "C" fn esh_release(value: Plain) {
    if !value.hold.is_null() {
        // SAFETY: a hold is a box, which its owner releases once.
        drop(unsafe { Box::from_raw(value.hold) });
    }
}

#[unsafe(no_mangle)]
extern "C" fn esh_error(message: Text) -> Plain {
    Plain::error(
        message.bytes().map_or_else(|error| error, |bytes| Error::new(String::from_utf8_lossy(bytes))),
    )
}

#[unsafe(no_mangle)]
extern "C" fn esh_error_report(error: Plain) -> Plain {
    error.describe_error(|error| Plain::string(error.report()))
}

#[unsafe(no_mangle)]
extern "C" fn esh_error_kind(error: Plain) -> Plain {
    error.describe_error(|error| Plain::copying(kind::SYMBOL, error.kind().name(), None))
}

#[unsafe(no_mangle)]
extern "C" fn esh_exit_status(error: Plain) -> c_int {
    error.content().and_then(|content| content.as_ref().err()?.exit_status()).map_or(-1, c_int::from)
}
