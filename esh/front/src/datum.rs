//! Scheme data as plain Rust values: what `quote` holds and `read` returns.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Number, Symbol, char_name, needs_bars, write_escaped};

/// A tree of data. If nothing in it is opaque, it displays as text that reads back as the same tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Datum {
    /// `#t` or `#f`.
    Boolean(bool),
    /// A number.
    Number(Number),
    /// A character.
    Char(char),
    /// A string.
    String(String),
    /// A symbol.
    Symbol(Symbol),
    /// `#:name`, holding the name alone.
    Keyword(Symbol),
    /// A bytevector.
    Bytevector(Vec<u8>),
    /// A vector.
    Vector(Vec<Datum>),
    /// A proper list, which may be empty.
    List(Vec<Datum>),
    /// At least one element, and a tail that is not a list.
    Dotted(Vec<Datum>, Box<Datum>),
    /// `#0=datum`
    Labelled(u32, Box<Datum>),
    /// `#0#`, which stands for the very datum with that label, around it or before it.
    Reference(u32),
    /// Something that has no written form.
    Opaque(Opaque),
}

impl Datum {
    /// Whether `eq?` or a change could tell a copy of it from the original.
    pub(crate) fn has_identity(&self) -> bool {
        match self {
            Self::List(items) => !items.is_empty(),
            Self::Boolean(_) | Self::Number(_) | Self::Char(_) | Self::Symbol(_) | Self::Keyword(_) => false,
            _ => true,
        }
    }
}

/// An object that one side of the [`Host`](crate::Host) trait carries for the other without looking inside: a
/// value of the runtime in code that a program made, or a syntax object in the data of a transformer.
#[derive(Clone, Debug)]
pub struct Opaque(pub Arc<dyn Any + Send + Sync>);

impl Opaque {
    /// Wraps `object`.
    pub fn new(object: impl Any + Send + Sync) -> Self {
        Self(Arc::new(object))
    }

    /// The object, if it is a `T`.
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.downcast_ref()
    }
}

impl PartialEq for Opaque {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Boolean(truth) => out.write_str(if *truth { "#t" } else { "#f" }),
            Self::Number(number) => write!(out, "{number}"),
            Self::Char(character) => match char_name(*character) {
                Some(name) => write!(out, "#\\{name}"),
                None if character.is_control() => write!(out, "#\\x{:x}", u32::from(*character)),
                None => write!(out, "#\\{character}"),
            },
            Self::String(text) => write_escaped(out, text, '"'),
            Self::Symbol(name) => write_name(out, name),
            Self::Keyword(name) => out.write_str("#:").and_then(|()| write_name(out, name)),
            Self::Bytevector(bytes) => write!(out, "#u8({})", Spaced(bytes)),
            Self::Vector(items) => write!(out, "#({})", Spaced(items)),
            Self::List(items) => write!(out, "({})", Spaced(items)),
            Self::Dotted(items, tail) => write!(out, "({} . {tail})", Spaced(items)),
            Self::Labelled(label, datum) => write!(out, "#{label}={datum}"),
            Self::Reference(label) => write!(out, "#{label}#"),
            Self::Opaque(_) => out.write_str("#<object>"),
        }
    }
}

fn write_name(out: &mut fmt::Formatter, name: &Symbol) -> fmt::Result {
    let text = name.as_str();
    if needs_bars(text) { write_escaped(out, text, '|') } else { out.write_str(text) }
}

/// Displays items with a space between each two.
pub(crate) struct Spaced<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for Spaced<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (index, item) in self.0.iter().enumerate() {
            write!(out, "{}{item}", if index == 0 { "" } else { " " })?;
        }
        Ok(())
    }
}
