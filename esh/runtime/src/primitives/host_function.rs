//! Procedures that the embedding program supplies as Rust closures.

use std::fmt::{self, Write};
use std::mem::ManuallyDrop;
use std::thread::{self, ThreadId};

use crate::dispatch::{CALL, PRINT};
use crate::object::{Owned, Resident};
use crate::{Arity, Error, ErrorKind, Result, Thread, TypeId, Value};

/// The body of a host's function. The number of arguments has been checked.
pub type Body = Box<dyn Fn(&mut Thread, &[Value]) -> Result<Value>>;

struct HostFunction {
    name: Box<str>,
    arity: Arity,
    body: ManuallyDrop<Body>,
    /// The only system thread that may call or drop the body.
    home: ThreadId,
}

// SAFETY: the body is touched only at home.
unsafe impl Send for HostFunction {}
// SAFETY: as above.
unsafe impl Sync for HostFunction {}

impl Drop for HostFunction {
    fn drop(&mut self) {
        if self.home == thread::current().id() {
            // SAFETY: this is the last use of it.
            unsafe { ManuallyDrop::drop(&mut self.body) };
        }
    }
}

impl Resident for HostFunction {
    const TYPE: TypeId = TypeId::HOST_FUNCTION;
    const EXPECTED: &str = "a host function";
}

impl Thread {
    /// A procedure that runs `body`, which is dropped if this system thread is the one to collect it.
    pub fn host_function(&mut self, name: &str, arity: Arity, body: Body) -> Value {
        self.own(HostFunction {
            name: name.into(),
            arity,
            body: ManuallyDrop::new(body),
            home: thread::current().id(),
        })
        .value()
    }
}

pub(super) fn install(thread: &mut Thread) {
    thread.define_method(TypeId::HOST_FUNCTION, CALL, |thread, callee, arguments| {
        let function: Owned<HostFunction> = callee.expect()?;
        if function.home != thread.presence.waker.id() {
            let message = "a function of the host can be called only on the host's thread";
            return Err(Error::new(ErrorKind::General, message).within(&function.name));
        }
        let result = function.arity.check(arguments.len()).and_then(|()| (function.body)(thread, arguments));
        result.map_err(|error| error.within(&function.name))
    });
    thread.define_method(TypeId::HOST_FUNCTION, PRINT, |printer, value| {
        write!(printer, "#<host-function {}>", value.to::<Owned<HostFunction>>().ok_or(fmt::Error)?.name)
    });
}
