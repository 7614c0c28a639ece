//! Strings as arrays of `wchar_t`, `char16_t` and `char32_t`. To C those are only names of integer types, so
//! they are known by name: a string is never taken for an array of `int`.

use super::pointer::Pointer;
use super::to_pointer::nul_inside;
use super::{Kind, Type};
use crate::object::Text;
use crate::{Error, ErrorKind, Result, Thread, Value};

#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Utf16,
    Utf32,
}

impl Encoding {
    /// That of text made of `element`s, if they are wide characters.
    pub fn of(element: Type) -> Option<Self> {
        if element.is_byte() || !matches!(element.kind, Kind::Scalar(_)) {
            return None;
        }
        match (element.to_string().trim_start_matches("const "), element.size()?) {
            ("wchar_t" | "char16_t", 2) => Some(Self::Utf16),
            ("wchar_t" | "char32_t", 4) => Some(Self::Utf32),
            _ => None,
        }
    }

    /// The code units of `text`, and the zero that ends them.
    pub fn encode(self, thread: &mut Thread, text: Text) -> Result<Vec<Value>> {
        let characters = text.as_str(thread)?;
        if characters.contains('\0') {
            return Err(nul_inside(text));
        }
        let units: Vec<u32> = match self {
            Self::Utf16 => characters.encode_utf16().map(u32::from).collect(),
            Self::Utf32 => characters.chars().map(u32::from).collect(),
        };
        Ok(units.into_iter().chain([0]).map(|unit| Value::fixnum(unit.into())).collect())
    }

    /// The text in `bytes` bytes at `pointer`, or else up to a zero or the end of the array.
    pub fn decode(self, thread: &mut Thread, pointer: Pointer, bytes: Option<usize>) -> Result<String> {
        let count = bytes.map(|bytes| bytes / pointer.pointee.size().unwrap_or(1));
        let mut units = Vec::new();
        for index in 0..count.or(pointer.capacity()).unwrap_or(usize::MAX) {
            match pointer.element(index as i64)?.load(thread)?.expect::<i64>()? {
                0 if count.is_none() => break,
                unit => units.push(unit),
            }
        }
        let text = match self {
            Self::Utf16 => {
                char::decode_utf16(units.iter().map(|&unit| unit as u16)).map(|unit| unit.ok()).collect()
            }
            Self::Utf32 => units.iter().map(|&unit| char::from_u32(unit as u32)).collect::<Option<String>>(),
        };
        text.ok_or_else(|| {
            Error::new(ErrorKind::Range, "the text is not Unicode; use c-array->list to get its units")
        })
    }
}
