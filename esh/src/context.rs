//! The interpreter, and what a host can do with one.

use std::ops::{Deref, DerefMut};
use std::path::Path;
use std::{fs, ptr};

use esh_front::Source;
use esh_runtime::printer::Style;
use esh_runtime::{Thread, Value as Raw};

use crate::convert::{Seal, from_scheme, into_scheme};
use crate::{
    Arguments, Builder, Error, ErrorKind, FromScheme, Function, HeaderRequest, IntoScheme, Result, Value,
};

/// One Scheme world, with its own heap, variables, types and code. Its methods are [`Context`]'s.
pub struct Interpreter {
    pub(crate) thread: Box<Thread>,
}

impl Interpreter {
    /// An interpreter with the default choices, which has no access to C.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// A way to make other choices.
    pub fn builder() -> Builder {
        Builder::default()
    }
}

impl Default for Interpreter {
    fn default() -> Self {
        Self::new()
    }
}

/// Access to an interpreter: the owner's, or that which a host's function is lent while Scheme calls it.
///
/// It has no size, so that safe code cannot move one: callbacks and native code know its address.
#[repr(transparent)]
pub struct Context([Thread]);

impl Deref for Interpreter {
    type Target = Context;

    fn deref(&self) -> &Context {
        // SAFETY: a context is a transparent slice of one thread.
        unsafe { &*(ptr::slice_from_raw_parts(&raw const *self.thread, 1) as *const Context) }
    }
}

impl DerefMut for Interpreter {
    fn deref_mut(&mut self) -> &mut Context {
        Context::lend(&mut self.thread)
    }
}

impl Context {
    pub(crate) fn lend(thread: &mut Thread) -> &mut Self {
        // SAFETY: a context is a transparent slice of one thread.
        unsafe { &mut *(ptr::slice_from_raw_parts_mut(thread, 1) as *mut Self) }
    }

    /// The runtime's own thread, for the tools of the `esh` program.
    #[doc(hidden)]
    pub fn thread(&mut self) -> &mut Thread {
        &mut self.0[0]
    }

    /// Evaluates the forms of `text` at the top level, and gives the value of the last.
    pub fn eval<T: FromScheme>(&mut self, text: &str) -> Result<T> {
        self.eval_named("<eval>", text)
    }

    /// The same, with the `name` that errors are to give for the text.
    pub fn eval_named<T: FromScheme>(&mut self, name: &str, text: &str) -> Result<T> {
        self.run(|thread| thread.evaluate(Source::new(name, None, text), false))
    }

    /// Runs a file. One that starts by importing a `(scheme ...)` library sees only what it imports; any
    /// other runs at the top level.
    pub fn run_file<T: FromScheme>(&mut self, path: impl AsRef<Path>) -> Result<T> {
        let (path, name) = (path.as_ref(), path.as_ref().display().to_string());
        let bytes = fs::read(path)
            .map_err(|error| Error::of_kind(ErrorKind::File, format!("cannot read {name}: {error}")))?;
        self.run(|thread| thread.evaluate(Source::from_bytes(&name, Some(path.to_owned()), bytes)?, true))
    }

    /// The same for the content of a file that is already in memory.
    pub fn run_bytes<T: FromScheme>(&mut self, name: &str, bytes: Vec<u8>) -> Result<T> {
        self.run(|thread| thread.evaluate(Source::from_bytes(name, None, bytes)?, true))
    }

    /// Calls a procedure.
    ///
    /// ```
    /// let mut scheme = esh::Interpreter::new();
    /// let scale: esh::Value = scheme.eval("(lambda (factor items) (map (lambda (x) (* factor x)) items))")?;
    /// assert_eq!(scheme.call::<Vec<i32>>(&scale, (3, vec![1, 2]))?, [3, 6]);
    /// # Ok::<(), esh::Error>(())
    /// ```
    pub fn call<T: FromScheme>(&mut self, procedure: &Value, arguments: impl Arguments) -> Result<T> {
        self.run(|thread| {
            let (procedure, arguments) =
                (procedure.raw(thread)?, arguments.into_arguments(thread, Seal(()))?);
            thread.call(procedure, &arguments)
        })
    }

    /// The value of a top-level variable.
    pub fn get<T: FromScheme>(&mut self, name: &str) -> Result<T> {
        let not_a_variable =
            || esh_runtime::Error::new(ErrorKind::Unbound, format!("{name} is not a variable"));
        self.run(|thread| thread.global_value(thread.global_named(name).ok_or_else(not_a_variable)?))
    }

    /// Defines a top-level variable.
    pub fn define(&mut self, name: &str, value: impl IntoScheme) -> Result<()> {
        self.run(|thread| {
            let value = into_scheme(thread, value)?;
            thread.global_to_define(name).define(value);
            Ok(value)
        })
    }

    /// Defines a procedure that runs a Rust function or closure.
    ///
    /// ```
    /// use esh::{Context, Value};
    ///
    /// let mut scheme = esh::Interpreter::new();
    /// scheme.define_function("parse", |text: String| text.parse::<i64>());
    /// scheme.define_function("twice", |context: &mut Context, step: Value, start: i64| {
    ///     let once: i64 = context.call(&step, (start,))?;
    ///     context.call::<i64>(&step, (once,))
    /// });
    /// assert_eq!(scheme.eval::<i64>(r#"(twice square (parse "3"))"#)?, 81);
    /// # Ok::<(), esh::Error>(())
    /// ```
    pub fn define_function<Signature, F: Function<Signature>>(&mut self, name: &str, function: F) {
        let body = Box::new(move |thread: &mut Thread, arguments: &[Raw]| {
            function.call(thread, arguments, Seal(()))
        });
        let defined = self.attempt(|thread| {
            let procedure = thread.host_function(name, F::ARITY, body);
            thread.global_to_define(name).define(procedure);
            Ok(())
        });
        defined.expect("there is address space for a stack");
    }

    /// Prints the errors that have ended threads which nothing has joined, as `esh` does when a program ends.
    pub fn report_unjoined_threads(&mut self) -> Result<()> {
        self.attempt(|thread| {
            thread.report_unjoined();
            Ok(())
        })
    }

    /// Imports headers into the top level, in order, as `c-include` does.
    pub fn include(&mut self, request: &HeaderRequest) -> Result<()> {
        let HeaderRequest {
            headers, text, mut instances, base, links, library_folders, packages, flags, ..
        } = request.clone();
        let mut request = esh_front::HeaderRequest {
            links,
            library_folders,
            packages,
            flags,
            base: Some(base),
            ..Default::default()
        };
        self.run(|thread| {
            let headers = headers.into_iter().map(|header| (header, false));
            let mut sources = headers.chain(text.map(|text| (text, true))).peekable();
            while let Some(source) = sources.next() {
                (request.header, request.is_text) = source;
                if sources.peek().is_none() {
                    request.instances = std::mem::take(&mut instances);
                }
                let id = thread.include_header(&request)?;
                request.earlier.push(id);
            }
            Ok(Raw::UNSPECIFIED)
        })
    }

    /// A value as a Rust type.
    pub fn convert<T: FromScheme>(&mut self, value: &Value) -> Result<T> {
        self.run(|thread| value.raw(thread))
    }

    /// The values that a result stands for: itself, unless the code gave `(values ...)`.
    pub fn spread(&mut self, result: &Value) -> Result<Vec<Value>> {
        self.run(|thread| Ok(thread.list(result.raw(thread)?.spread())))
    }

    /// A value as `display` prints it.
    pub fn display(&mut self, value: &Value) -> Result<String> {
        self.print(value, Style::Display)
    }

    /// A value as `write` prints it.
    pub fn write(&mut self, value: &Value) -> Result<String> {
        self.print(value, Style::Write)
    }

    fn print(&mut self, value: &Value, style: Style) -> Result<String> {
        self.attempt(|thread| thread.printed(value.raw(thread)?, style))
    }

    fn run<T: FromScheme>(
        &mut self,
        work: impl FnOnce(&mut Thread) -> esh_runtime::Result<Raw>,
    ) -> Result<T> {
        self.attempt(|thread| work(thread).and_then(|value| from_scheme(thread, value)))
    }

    /// Does `work` on Scheme's stack, where its errors come back here whatever handlers are outside.
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Thread) -> esh_runtime::Result<T>) -> Result<T> {
        let thread = &mut self.0[0];
        let outcome = thread
            .enter(|thread| Ok(thread.unhandled(work).map_err(|error| Error::from_runtime(thread, error))));
        outcome.unwrap_or_else(|error| Err(Error::from_runtime(thread, error)))
    }
}
