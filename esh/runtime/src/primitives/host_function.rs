//! Procedures that the embedding program supplies as Rust closures.

use std::fmt::{self, Write};

use crate::dispatch::{CALL, PRINT};
use crate::object::{Owned, Resident};
use crate::{Arity, Result, Thread, TypeId, Value};

/// The body of a host's function. The number of arguments has been checked.
pub type Body = Box<dyn Fn(&mut Thread, &[Value]) -> Result<Value>>;

struct HostFunction {
    name: Box<str>,
    arity: Arity,
    body: Body,
}

impl Resident for HostFunction {
    const TYPE: TypeId = TypeId::HOST_FUNCTION;
    const EXPECTED: &str = "a host function";
}

impl Thread {
    /// A procedure that runs `body`, which is dropped when the procedure is collected.
    pub fn host_function(&mut self, name: &str, arity: Arity, body: Body) -> Value {
        self.own(HostFunction { name: name.into(), arity, body }).value()
    }
}

pub(super) fn install(thread: &mut Thread) {
    thread.define_method(TypeId::HOST_FUNCTION, CALL, |thread, callee, arguments| {
        let function: Owned<HostFunction> = callee.expect()?;
        let result = function.arity.check(arguments.len()).and_then(|()| (function.body)(thread, arguments));
        result.map_err(|error| error.within(&function.name))
    });
    thread.define_method(TypeId::HOST_FUNCTION, PRINT, |printer, value| {
        write!(printer, "#<host-function {}>", value.to::<Owned<HostFunction>>().ok_or(fmt::Error)?.name)
    });
}
