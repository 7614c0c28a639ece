//! A host's hold on a Scheme value.

use std::fmt;

use esh_runtime::embedding::Handle;
use esh_runtime::{Thread, Value as Raw};

/// Any Scheme value. It keeps its object alive, so it can be stored in any Rust container and sent to any thread.
/// Using it with another interpreter than its own is an error.
#[derive(Clone)]
pub struct Value(pub(crate) Handle);

impl Value {
    #[inline]
    pub(crate) fn new(thread: &Thread, raw: Raw) -> Self {
        Self(thread.handle(raw))
    }

    /// The bare value, if it belongs to `thread`'s runtime.
    #[inline]
    pub(crate) fn raw(&self, thread: &Thread) -> esh_runtime::Result<Raw> {
        self.0.get(thread)
    }

    /// The bare value, whosever it is.
    pub(crate) fn word(&self) -> Raw {
        self.0.word()
    }

    /// Whether a test takes this for true: anything but `#f`.
    pub fn is_true(&self) -> bool {
        self.word().is_true()
    }

    /// Whether this is the empty list.
    pub fn is_null(&self) -> bool {
        self.word() == Raw::NULL
    }

    /// Whether this is the value of a form that has none to give, such as `set!`.
    pub fn is_unspecified(&self) -> bool {
        self.word() == Raw::UNSPECIFIED
    }
}

/// Values are equal if they are `eq?`.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Value {}

impl std::hash::Hash for Value {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.word().hash(hasher);
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.word().fmt(formatter)
    }
}
