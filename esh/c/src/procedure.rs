//! C functions as procedures, and procedures as C functions.

use std::ffi::c_int;

use esh::{Context, Error, Result, Value, Values};

use crate::context::{Access, perform, run};
use crate::value::Held;
use crate::{Plain, Text, null};

/// An `esh_body`.
pub type Body = extern "C" fn(&Access, usize, *const Plain, usize) -> Plain;
/// An `esh_finalizer`.
pub type Finalizer = Option<extern "C" fn(usize)>;

/// The address of C's data, and what to do when Scheme is done with it.
pub struct Data(pub usize, pub Finalizer);

impl Drop for Data {
    fn drop(&mut self) {
        self.1.inspect(|finalizer| finalizer(self.0));
    }
}

impl Data {
    /// Runs `body` on these arguments and this data.
    pub fn call(&self, context: &mut Context, body: Body, arguments: Vec<Value>) -> Result<Value> {
        let mut held = Held::new(context, arguments)?;
        let result = body(&Access::lent(context), held.0.len(), held.0.as_ptr(), self.0);
        let outcome = result.to_scheme(context);
        if !held.0.iter().any(|argument| argument.has_hold_of(&result)) {
            held.0.push(result);
        }
        outcome
    }
}

fn procedure(
    context: &mut Context,
    name: &str,
    count: c_int,
    body: Option<Body>,
    data: Data,
) -> Result<Value> {
    let body = body.ok_or_else(|| null("a function"))?;
    context.function(name, move |context: &mut Context, Values(arguments): Values<Value>| {
        if usize::try_from(count).is_ok_and(|count| count != arguments.len()) {
            let plural = if count == 1 { "" } else { "s" };
            return Err(Error::new(format!("expected {count} argument{plural}, got {}", arguments.len())));
        }
        data.call(context, body, arguments)
    })
}

#[unsafe(no_mangle)]
extern "C" fn esh_procedure(
    access: Option<&Access>,
    name: Text,
    count: c_int,
    body: Option<Body>,
    data: usize,
    finalizer: Finalizer,
) -> Plain {
    let data = Data(data, finalizer);
    run(access, |context| procedure(context, name.get()?, count, body, data))
}

#[unsafe(no_mangle)]
extern "C" fn esh_define_procedure(
    access: Option<&Access>,
    name: Text,
    count: c_int,
    body: Option<Body>,
    data: usize,
) -> Plain {
    perform(access, |context| {
        let procedure = procedure(context, name.get()?, count, body, Data(data, None))?;
        context.define(name.get()?, procedure)
    })
}

#[unsafe(no_mangle)]
extern "C" fn esh_function_pointer(access: Option<&Access>, procedure: Plain, ty: Text) -> Plain {
    run(access, |context| {
        let (callback, procedure) = (context.built_in("c-callback")?, procedure.to_scheme(context)?);
        context.call(&callback, (ty.get()?, procedure))
    })
}
