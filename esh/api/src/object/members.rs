//! What scripts can do with the objects of one Rust type.

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::sync::Arc;

use esh_runtime::dispatch::{CALL, EQUAL, Member, MemberMethod, Metaobject, PRINT, Request};
use esh_runtime::primitives::host_function::SharedBody;
use esh_runtime::printer::Printer;
use esh_runtime::{Arity, Error, ErrorKind, Result, Thread, TypeId, Value as Raw};

use super::parts::{self, Parts};
use super::{Instance, Object, members_of};
use crate::SharedFunction;
use crate::convert::Seal;

type Formatter<T> = fn(&T, &mut fmt::Formatter<'_>) -> fmt::Result;

/// The fields, methods and operations of an [`Object`].
///
/// ```
/// struct Counter(u32);
///
/// impl esh::Trace for Counter {}
///
/// impl esh::Object for Counter {
///     const NAME: &str = "counter";
///
///     fn describe(members: &mut esh::Members<Self>) {
///         members.method("count", |counter: &Self| counter.0);
///         members.setter("count", |counter: &mut Self, count: u32| counter.0 = count);
///         members.call(|counter: &mut Self, step: Option<u32>| counter.0 += step.unwrap_or(1));
///     }
/// }
///
/// let mut scheme = esh::Interpreter::new();
/// let counter = scheme.object(Counter(0))?;
/// scheme.define("tick", counter)?;
/// assert_eq!(scheme.eval::<u32>("(set! (.count tick) 5) (tick) (tick 10) (.count tick)")?, 16);
/// # Ok::<(), esh::Error>(())
/// ```
pub struct Members<T> {
    named: HashMap<String, Named>,
    pub(super) functions: Vec<(String, Arity, SharedBody)>,
    call: Option<Code>,
    display: Option<Formatter<T>>,
    equality: Option<fn(&T, &T) -> bool>,
}

/// A function whose first argument is the object.
struct Code(Arity, SharedBody);

impl Code {
    #[inline]
    fn run(&self, thread: &mut Thread, name: &str, arguments: &[Raw]) -> Result<Raw> {
        thread
            .call_host(name, |thread| self.0.check(arguments.len()).and_then(|()| self.1(thread, arguments)))
    }
}

/// What `.name` does, and what its setter does.
#[derive(Clone)]
struct Named {
    name: Arc<str>,
    getter: Option<Arc<Code>>,
    setter: Option<Arc<Code>>,
}

impl Named {
    #[inline]
    fn run(
        &self,
        code: &Option<Arc<Code>>,
        verb: &str,
        thread: &mut Thread,
        arguments: &[Raw],
    ) -> Result<Raw> {
        let refusal = || Error::new(ErrorKind::Type, format!("the host does not let this be {verb}"));
        code.as_ref().ok_or_else(refusal)?.run(thread, &self.name, arguments)
    }
}

impl Member for Named {
    fn get(&self, thread: &mut Thread, object: Raw) -> Result<Raw> {
        self.call(thread, &[object])
    }

    fn set(&self, thread: &mut Thread, object: Raw, value: Raw) -> Result<()> {
        self.run(&self.setter, "changed", thread, &[object, value]).map(drop)
    }

    fn call(&self, thread: &mut Thread, arguments: &[Raw]) -> Result<Raw> {
        self.run(&self.getter, "read", thread, arguments)
    }
}

impl<T: Object> Members<T> {
    fn named(&mut self, name: &str) -> &mut Named {
        let fresh = || Named { name: format!(".{name}").into(), getter: None, setter: None };
        self.named.entry(name.to_owned()).or_insert_with(fresh)
    }

    /// Lets `(.name object argument ...)` call `function` with the object and the arguments. With no more than the
    /// object, that is how a field is read.
    pub fn method<Signature>(&mut self, name: &str, function: impl SharedFunction<Signature>) {
        let (arity, body) = function.into_body(Seal(()));
        self.named(name).getter = Some(Arc::new(Code(arity, body)));
    }

    /// Lets `(set! (.name object) value)` call `function` with the object and the value.
    pub fn setter<Signature>(&mut self, name: &str, function: impl SharedFunction<Signature>) {
        let (arity, body) = function.into_body(Seal(()));
        self.named(name).setter = Some(Arc::new(Code(arity, body)));
    }

    /// Lets `(.name object)` give a view of a field that is itself an object, or a list of views of a field that
    /// holds several. Changes to a view are changes to the field; without `get_mut` there can be none.
    pub fn part<P: Parts>(&mut self, name: &str, get: fn(&T) -> &P, get_mut: Option<fn(&mut T) -> &mut P>) {
        self.named(name).getter = Some(Arc::new(Code(Arity::new(1, false), parts::getter(get, get_mut))));
    }

    /// Adds a procedure that [`Context::define_type`](crate::Context::define_type) defines under `name`.
    pub fn function<Signature>(&mut self, name: &str, function: impl SharedFunction<Signature>) {
        let (arity, body) = function.into_body(Seal(()));
        self.functions.push((name.to_owned(), arity, body));
    }

    /// Makes the objects procedures, which call `function` with themselves and their arguments.
    pub fn call<Signature>(&mut self, function: impl SharedFunction<Signature>) {
        let (arity, body) = function.into_body(Seal(()));
        self.call = Some(Code(arity, body));
    }

    /// Sets how the objects print.
    pub fn display(&mut self, format: Formatter<T>) {
        self.display = Some(format);
    }

    /// Sets what `equal?` says of two of them. By default an object is equal only to itself.
    pub fn equality(&mut self, are_equal: fn(&T, &T) -> bool) {
        self.equality = Some(are_equal);
    }

    pub(super) fn described() -> Self {
        let is_instance: SharedBody =
            Box::new(|thread, arguments| Ok(Raw::boolean(members_of::<T>(thread, arguments[0]).is_some())));
        let functions = vec![(format!("{}?", T::NAME), Arity::new(1, false), is_instance)];
        let mut members =
            Self { named: HashMap::new(), functions, call: None, display: None, equality: None };
        T::describe(&mut members);
        members
    }

    pub(super) fn install(thread: &mut Thread) -> TypeId {
        let (kernel, members) = (&thread.runtime().kernel, Self::described());
        let (named, is_callable, has_equality) =
            (members.named.clone(), members.call.is_some(), members.equality.is_some());
        let id = kernel.make_type(T::NAME, Some(Box::new(members)));
        for (name, member) in named {
            thread.define_method(id, kernel.member_selector(&name), Arc::new(member) as MemberMethod);
        }
        thread.define_method(id, PRINT, Self::print);
        if is_callable {
            thread.define_method(id, CALL, Self::apply);
        }
        if has_equality {
            thread.define_method(id, EQUAL, |thread, left, right, _| Self::compare(thread, left, right));
        }
        id
    }

    fn print(printer: &mut Printer<'_>, value: Raw) -> fmt::Result {
        let mut instance = Instance::<T>::of(printer.thread, value).map_err(|_| fmt::Error)?;
        let format = members_of::<T>(printer.thread, value).and_then(|members| members.display);
        match format.zip(instance.get(printer.thread).ok()) {
            Some((format, object)) => {
                write!(printer, "{}", fmt::from_fn(|formatter| format(object, formatter)))
            }
            None => write!(printer, "#<{}>", T::NAME),
        }
    }

    fn apply(thread: &mut Thread, callee: Raw, arguments: &[Raw]) -> Result<Raw> {
        let code = members_of::<T>(thread, callee).and_then(|members| members.call.as_ref());
        let code = code.ok_or_else(|| Error::wrong_type("a procedure to call", callee))?;
        // The caller's frame keeps all of these alive.
        code.run(thread, T::NAME, &[&[callee], arguments].concat())
    }

    fn compare(thread: &mut Thread, left: Raw, right: Raw) -> Result<bool> {
        let are_equal = members_of::<T>(thread, left).and_then(|members| members.equality);
        let (Some(are_equal), Ok(mut right)) = (are_equal, Instance::<T>::of(thread, right)) else {
            return Ok(false);
        };
        Ok(are_equal(Instance::of(thread, left)?.get(thread)?, right.get(thread)?))
    }
}

/// All its methods are defined when the type is made.
impl<T: Object> Metaobject for Members<T> {
    fn resolve(&self, _: &mut Request<'_>) {}
}
