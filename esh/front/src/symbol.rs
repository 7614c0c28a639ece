//! Names. They compare by their text, so that no table is shared between interpreters.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

/// An immutable name that is cheap to clone.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(Arc<str>);

impl Symbol {
    /// Its text, without bars or escapes.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name of a variable without the number that a hidden one has.
    pub fn written(&self) -> &str {
        self.0.rsplit_once(" #").map_or(&self.0, |(name, _)| name)
    }
}

impl From<&str> for Symbol {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<String> for Symbol {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl Borrow<str> for Symbol {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&self.0)
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&self.0, out)
    }
}
