//! The functions of `esh.h`, which says what each does and asks of its caller. They use the Rust API like any host.
//!
//! The types of the parameters carry the header's promises: C can make a [`Text`] or a [`Plain`] and Rust cannot, so
//! reading one is safe.

mod context;
mod dispatch;
mod procedure;
mod value;

use std::ffi::{CStr, c_char};
use std::slice;

use esh::{Error, Result};

pub use self::value::Plain;

/// A C string that lasts for the call, or NULL.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    fn bytes(&self) -> Result<&[u8]> {
        // SAFETY: that is what C has promised of it.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes()).ok_or_else(|| null("text"))
    }

    fn get(&self) -> Result<&str> {
        str::from_utf8(self.bytes()?).map_err(Error::from_cause)
    }
}

/// An array of C strings that ends in NULL, or NULL for none.
#[repr(transparent)]
pub struct Texts(*const Text);

impl Texts {
    fn iter(&self) -> impl Iterator<Item = &Text> {
        // SAFETY: the walk stops at the NULL that C has promised.
        let text = |index: usize| unsafe { &*self.0.add(index) };
        (0..).take_while(|_| !self.0.is_null()).map(text).take_while(|text| !text.0.is_null())
    }
}

/// An array that lasts for the call, and whose length C gives beside it.
#[repr(transparent)]
pub struct Array<T>(*const T);

impl<T> Array<T> {
    fn of(&self, count: usize) -> Result<&[T]> {
        match count {
            0 => Ok(&[]),
            _ if self.0.is_null() => Err(null("an array")),
            // SAFETY: that is what C has promised of it.
            _ => Ok(unsafe { slice::from_raw_parts(self.0, count) }),
        }
    }
}

fn null(expected: &str) -> Error {
    Error::new(format!("expected {expected}, got NULL"))
}

#[unsafe(no_mangle)]
extern "C" fn esh_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
