//! A host's hold on a Scheme value.

use std::fmt;
use std::ptr;
use std::sync::Weak;

use esh_runtime::{Runtime, Thread};

/// Any Scheme value. It keeps its object alive, so it can be stored in any Rust container. Using it with
/// another interpreter than its own is an error.
pub struct Value {
    raw: esh_runtime::Value,
    runtime: Weak<Runtime>,
}

impl Value {
    pub(crate) fn new(thread: &Thread, raw: esh_runtime::Value) -> Self {
        thread.runtime().pin(raw);
        Self { raw, runtime: thread.runtime().weak().clone() }
    }

    /// The bare value, if it belongs to `thread`'s runtime.
    pub(crate) fn raw(&self, thread: &Thread) -> esh_runtime::Result<esh_runtime::Value> {
        let is_own = ptr::eq(self.runtime.as_ptr(), thread.runtime());
        is_own.then_some(self.raw).ok_or_else(|| {
            esh_runtime::Error::new(crate::ErrorKind::Type, "the value belongs to another interpreter")
        })
    }

    /// Whether this is the value of a form that has none to give, such as `set!`.
    pub fn is_unspecified(&self) -> bool {
        self.raw == esh_runtime::Value::UNSPECIFIED
    }
}

impl Clone for Value {
    fn clone(&self) -> Self {
        self.runtime.upgrade().inspect(|runtime| runtime.pin(self.raw));
        Self { raw: self.raw, runtime: self.runtime.clone() }
    }
}

impl Drop for Value {
    fn drop(&mut self) {
        self.runtime.upgrade().inspect(|runtime| _ = runtime.unpin(self.raw));
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.fmt(formatter)
    }
}
