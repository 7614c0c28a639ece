//! Strings.
//!
//! A string is UTF-8 with a trailing NUL, so `const char *` costs no copy. Indexing needs more only when
//! the text is not ASCII: then the first `string-ref` adds an array of characters, and a `string-set!`
//! drops the UTF-8 until someone asks for it again. The array is never dropped, so however threads race, one
//! of the two forms is always there.

use std::{slice, str};

use super::{Bytevector, slots, view};
use crate::{Result, Thread, TypeId, Value};

view!(
    /// A Scheme string.
    Text, STRING, "a string"
);
slots!(Text {
    0 UTF8: utf8, set_utf8;
    1 CHARACTERS: characters, set_characters;
    2 LENGTH: length_slot;
    // The UTF-8 again, once it is known to hold no NUL and has been handed over to C.
    3 LENT: lent, set_lent;
});

impl Text {
    /// The number of characters.
    #[inline]
    pub fn length(self) -> usize {
        (self.length_slot().bits() >> Value::FIXNUM_SHIFT) as usize
    }

    /// The text. The slice must not be used after the string is changed.
    #[inline]
    pub fn as_str<'a>(self, thread: &mut Thread) -> Result<&'a str> {
        // SAFETY: only whole `str`s and ASCII characters are ever stored in these bytes.
        Ok(unsafe { str::from_utf8_unchecked(self.bytes(thread)?.as_slice()) })
    }

    /// The UTF-8 form.
    pub(crate) fn bytes(self, thread: &mut Thread) -> Result<Bytevector> {
        if let Some(bytes) = self.utf8().to() {
            return Ok(bytes);
        }
        let text: String = self.as_characters(thread)?.iter().collect();
        let bytes = thread.bytevector(text.as_bytes())?;
        self.set_utf8(bytes.value());
        Ok(bytes)
    }

    /// The character at `index`, if there is one.
    #[inline]
    pub fn get(self, thread: &mut Thread, index: usize) -> Result<Option<char>> {
        Ok(match self.ascii() {
            Some(bytes) => bytes.as_slice().get(index).map(|&byte| char::from(byte)),
            None => self.as_characters(thread)?.get(index).copied(),
        })
    }

    /// Replaces the character at `index`, which must be less than the length.
    pub fn set(self, thread: &mut Thread, index: usize, character: char) -> Result<()> {
        match self.ascii() {
            // C may still be reading bytes that were lent to it, so those are left as they are.
            Some(bytes) if character.is_ascii() && !self.lent().is_true() => {
                bytes.as_mut_slice()[index] = character as u8;
                if self.characters().is_true() {
                    self.as_characters(thread)?[index] = character;
                }
            }
            _ => {
                self.as_characters(thread)?[index] = character;
                self.set_utf8(Value::FALSE);
                self.set_lent(Value::FALSE);
            }
        }
        Ok(())
    }

    /// A copy of the characters from `start` to `end`, which must be in order and in bounds.
    pub fn substring(self, thread: &mut Thread, start: usize, end: usize) -> Result<String> {
        Ok(match self.ascii() {
            Some(bytes) => bytes.as_slice()[start..end].iter().map(|&byte| char::from(byte)).collect(),
            None => self.as_characters(thread)?[start..end].iter().collect(),
        })
    }

    #[inline]
    fn ascii(self) -> Option<Bytevector> {
        self.utf8().to::<Bytevector>().filter(|bytes| bytes.length() == self.length())
    }

    fn as_characters<'a>(self, thread: &mut Thread) -> Result<&'a mut [char]> {
        let known: Option<Bytevector> = self.characters().to();
        let array = known.map_or_else(|| thread.make_bytevector(self.length() * size_of::<char>()), Ok)?;
        // SAFETY: the array is aligned, has room for the length, and holds only zeros and characters.
        let characters = unsafe { slice::from_raw_parts_mut(array.address() as *mut char, self.length()) };
        if known.is_none() {
            characters
                .iter_mut()
                .zip(self.as_str(thread)?.chars())
                .for_each(|(slot, character)| *slot = character);
            self.set_characters(array.value());
        }
        Ok(characters)
    }
}

impl Thread {
    /// A fresh string.
    pub fn string(&mut self, text: &str) -> Result<Text> {
        let bytes = self.bytevector(text.as_bytes())?.value();
        let length = Value::fixnum(text.chars().count() as i64);
        Ok(Text(self.object(TypeId::STRING, [bytes, Value::FALSE, length, Value::FALSE])))
    }
}
