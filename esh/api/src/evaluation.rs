//! Evaluations that are futures.

use std::future;
use std::pin::Pin;
use std::sync::Weak;
use std::task::{self, Poll};

use esh_front::Source;
use esh_runtime::embedding::Fiber;
use esh_runtime::{Result as RawResult, Runtime, Thread, Value as Raw};

use crate::context::Callee;
use crate::convert::{Seal, from_scheme};
use crate::scope::Loans;
use crate::{Arguments, Context, Error, FromScheme, Result, Value};

/// Scheme code that runs as it is polled, and can wait for the host's async functions.
///
/// It is `Send`, needs no particular executor, and does not borrow its interpreter, so many can be in progress at
/// once. They share variables as threads do. One that computes gives way to other tasks every few milliseconds.
/// Dropping it cancels it: the script stops where it is, and what it was awaiting is dropped.
#[must_use = "an evaluation does nothing until it is awaited"]
pub struct Evaluation<T>(Pin<Box<dyn Future<Output = Result<T>> + Send>>);

impl<T> Future for Evaluation<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Result<T>> {
        self.0.as_mut().poll(context)
    }
}

impl<T: FromScheme + Send + 'static> Evaluation<T> {
    fn new(
        runtime: Weak<Runtime>,
        work: impl FnOnce(&mut Thread) -> RawResult<Raw> + Send + 'static,
    ) -> Self {
        let finish = |thread: &mut Thread, result: RawResult<Raw>| {
            result
                .and_then(|value| from_scheme(thread, value))
                .map_err(|error| Error::from_runtime(thread, error))
        };
        Self(Box::pin(async move {
            let fiber = Fiber::new(&runtime, work, finish).map_err(Error::from_failed_entry)?;
            fiber.await
        }))
    }
}

impl Context {
    /// [`Context::eval`], as a future.
    ///
    /// ```
    /// let mut scheme = esh::Interpreter::new();
    /// scheme.define_function("fetch", |key: String| async move { format!("the value of {key}") });
    /// let evaluation = scheme.eval_async::<usize>(r#"(string-length (fetch "x"))"#);
    /// assert_eq!(futures_lite::future::block_on(evaluation)?, 14);
    /// # Ok::<(), esh::Error>(())
    /// ```
    pub fn eval_async<T: FromScheme + Send + 'static>(&self, text: &str) -> Evaluation<T> {
        self.eval_named_async(Self::UNNAMED, text)
    }

    /// [`Context::eval_named`], as a future.
    pub fn eval_named_async<T: FromScheme + Send + 'static>(&self, name: &str, text: &str) -> Evaluation<T> {
        let source = Source::new(name, None, text);
        Evaluation::new(self.runtime().for_fibers(), |thread| thread.evaluate(source, false))
    }

    /// [`Context::call`], as a future. The arguments are converted at once, and none can be lent.
    pub fn call_async<T: FromScheme + Send + 'static>(
        &mut self,
        procedure: &(impl Callee + ?Sized),
        arguments: impl for<'env> Arguments<'env>,
    ) -> Evaluation<T> {
        let call = self.attempt(|thread| {
            let procedure = procedure.procedure(thread, Seal(()))?;
            let arguments = arguments.pass_all(&mut Loans::new(), thread, Seal(()))?;
            let arguments = thread.list(arguments.as_ref());
            Ok((Value::new(thread, procedure), Value::new(thread, arguments)))
        });
        match call {
            Ok((procedure, arguments)) => Evaluation::new(self.runtime().for_fibers(), move |thread| {
                thread.call(procedure.raw(thread)?, &arguments.raw(thread)?.elements()?)
            }),
            Err(error) => Evaluation(Box::pin(future::ready(Err(error)))),
        }
    }
}
