//! Generic functions: procedures that choose among their methods by the types of all their arguments.
//!
//! A call looks in the [cache](super::cache). On a miss, `generics.scm` chains the methods that apply into one
//! procedure, and has that remembered. Calls take no lock. A change replaces the cache and advances a stamp, so
//! that a procedure which another thread chained from the old methods is not remembered.

use std::fmt::{self, Write};

use esh_macros::primitive;

use super::{CALL, PRINT, SETTER};
use crate::object::{Symbol, Vector, slots, view};
use crate::primitives::accessor::fixed_setter;
use crate::{Arity, Error, ErrorKind, Result, Thread, TypeId, Value};

view!(
    /// A generic function.
    Generic, GENERIC, "a generic function"
);
slots!(Generic {
    0 CACHE: cache, set_cache;
    1 STAMP: stamp, set_stamp;
    2 NAME: name;
    3 METHODS: methods, set_methods;
    // What runs after the last method, or #f.
    4 DEFAULT: default;
    5 SETTER: setter, set_setter;
    // The built-in procedure whose methods these are, or the generic function that this is the setter of, or #f.
    6 OWNER: owner;
    7 IS_SETTER: is_setter;
});

view!(
    /// One method of a generic function.
    Method, METHOD, "a method"
);
slots!(Method {
    0 SPECIALIZERS: specializers;
    1 HAS_REST: has_rest;
    2 BODY: body;
    // Whether the body makes the procedure, from the next method and the type of the first argument.
    3 IS_MAKER: is_maker;
});

impl Method {
    /// The type of each required parameter.
    pub(super) fn types(self) -> impl ExactSizeIterator<Item = TypeId> + DoubleEndedIterator {
        self.specializers()
            .to()
            .map_or(&[][..], Vector::as_slice)
            .iter()
            .map(|&ty| TypeId::from_value_unchecked(ty))
    }

    fn applies(self, thread: &Thread, arguments: &[Value]) -> bool {
        let kernel = &thread.runtime().kernel;
        Arity::new(self.types().len(), self.has_rest().is_true()).accepts(arguments.len())
            && self
                .types()
                .zip(arguments)
                .all(|(ty, argument)| kernel.distance(argument.type_id(), ty).is_some())
    }

    /// Of two methods that apply, the one with the lesser rank comes first.
    fn rank(self, thread: &Thread, arguments: &[Value]) -> Vec<usize> {
        let kernel = &thread.runtime().kernel;
        let distances =
            self.types().zip(arguments).filter_map(|(ty, argument)| kernel.distance(argument.type_id(), ty));
        distances.chain(self.has_rest().is_true().then_some(usize::MAX)).collect()
    }
}

impl Generic {
    pub(super) fn each_method(self) -> impl Iterator<Item = Method> {
        self.methods().pairs().filter_map(|pair| pair.car().to())
    }

    /// Whether it has a method for these arguments.
    pub(super) fn applies(self, thread: &Thread, arguments: &[Value]) -> bool {
        self.line(arguments).map_or_else(
            || self.each_method().any(|method| method.applies(thread, arguments)),
            |line| line.has_method().is_true(),
        )
    }

    pub(super) fn spelling(self) -> String {
        let name = self.name().to().map_or("", Symbol::name);
        if self.is_setter().is_true() { format!("(setter {name})") } else { name.to_owned() }
    }

    /// Adds `method`, in place of any with the same parameters.
    pub(super) fn add(self, thread: &mut Thread, method: Method) -> Result<()> {
        let _turn = thread.runtime().extensions.changing.lock();
        let differs =
            |other: &Method| other.has_rest() != method.has_rest() || other.types().ne(method.types());
        let methods = Vec::from_iter(self.each_method().filter(differs).chain([method]).map(Method::value));
        self.set_methods(thread.list(&methods));
        self.invalidate(thread)
    }

    /// Makes every thread choose anew. The caller holds the lock for changes.
    pub(super) fn invalidate(self, thread: &mut Thread) -> Result<()> {
        // Whoever sees the new stamp must not see the old cache.
        self.clear_cache(thread)?;
        self.set_stamp(Value::fixnum(self.stamp().as_fixnum().unwrap_or_default() + 1));
        Ok(())
    }

    /// Its setter, which is made on first use.
    pub(super) fn ensure_setter(self, thread: &mut Thread) -> Result<Value> {
        let default = fixed_setter(thread, self.default()).unwrap_or(Value::FALSE);
        let _turn = thread.runtime().extensions.changing.lock();
        if !self.setter().is_true() {
            self.set_setter(thread.generic(self.name(), default, self.value(), true)?.value());
        }
        Ok(self.setter())
    }

    /// The error for arguments that no method takes; `which` is "applicable" or "next".
    pub(super) fn no_method(self, thread: &Thread, which: &str, arguments: &[Value]) -> Error {
        no_method(thread, which, arguments).within(&self.spelling())
    }
}

#[cold]
pub(super) fn no_method(thread: &Thread, which: &str, arguments: &[Value]) -> Error {
    let names = Vec::from_iter(
        arguments
            .iter()
            .map(|argument| thread.runtime().kernel.descriptor(argument.type_id().shown()).name()),
    );
    let message =
        format!("no {which} method for ({}){}", names.join(", "), if names.is_empty() { "" } else { ":" });
    arguments.iter().fold(Error::new(ErrorKind::Type, message), |error, &argument| error.with(argument))
}

impl Thread {
    pub(super) fn generic(
        &mut self,
        name: Value,
        default: Value,
        owner: Value,
        is_setter: bool,
    ) -> Result<Generic> {
        let slots = [
            Value::FALSE,
            Value::fixnum(0),
            name,
            Value::NULL,
            default,
            Value::FALSE,
            owner,
            Value::boolean(is_setter),
        ];
        let generic = Generic(self.object(TypeId::GENERIC, slots));
        generic.clear_cache(self).map(|()| generic)
    }
}

/// A generic function with no methods. The procedure `default` gets the calls that no method takes.
#[primitive("make-generic")]
fn make_generic(thread: &mut Thread, name: Symbol, default: Option<Value>) -> Result<Generic> {
    let default = default.unwrap_or(Value::FALSE);
    if default.is_true() && !thread.is_procedure(default) {
        return Err(Error::wrong_argument(1, "a procedure", default));
    }
    let generic = thread.generic(name.value(), default, Value::FALSE, false)?;
    if fixed_setter(thread, default).is_some() {
        generic.ensure_setter(thread)?;
    }
    Ok(generic)
}

/// A method whose required parameters have these types.
#[primitive("%make-method")]
fn make_method(
    thread: &mut Thread,
    specializers: Value,
    has_rest: bool,
    body: Value,
    is_maker: bool,
) -> Result<Value> {
    let types = specializers.elements()?.into_iter().map(|ty| thread.specializer(ty).map(TypeId::value));
    let types: Vec<Value> =
        types.collect::<Result<_>>().map_err(|error| error.within("a method's parameter"))?;
    let types = thread.vector(&types)?.value();
    Ok(thread.object(TypeId::METHOD, [types, Value::boolean(has_rest), body, Value::boolean(is_maker)]))
}

/// The types of a method's required parameters.
#[primitive("method-specializers")]
fn method_specializers(thread: &mut Thread, method: Method) -> Value {
    thread.list(&Vec::from_iter(method.types().map(TypeId::value)))
}

/// A method's body, and whether that is a maker.
#[primitive("%method-parts")]
fn method_parts(method: Method) -> (Value, Value) {
    (method.body(), method.is_maker())
}

/// A generic function's stamp, its default, its owner and whether it is a setter.
#[primitive("%generic-parts")]
fn generic_parts(thread: &mut Thread, generic: Generic) -> Result<Value> {
    thread.values(&[generic.stamp(), generic.default(), generic.owner(), generic.is_setter()])
}

/// The methods that take these arguments, the most specific first. The leftmost argument counts most.
#[primitive("%applicable-methods")]
fn applicable_methods(thread: &mut Thread, generic: Generic, arguments: Value) -> Result<Value> {
    let arguments = arguments.elements()?;
    let mut methods =
        Vec::from_iter(generic.each_method().filter(|method| method.applies(thread, &arguments)));
    methods.sort_by_cached_key(|method| method.rank(thread, &arguments));
    Ok(thread.list(&Vec::from_iter(methods.into_iter().map(Method::value))))
}

pub(super) fn install(thread: &mut Thread) {
    thread.define_method(TypeId::GENERIC, CALL, |thread, callee, arguments| {
        if let Some(line) = callee.expect::<Generic>()?.line(arguments) {
            return thread.tail_call(line.procedure(), arguments);
        }
        let arguments = thread.list(arguments);
        thread.tail_call_core("%dispatch", &[callee, arguments])
    });
    thread.define_method(TypeId::GENERIC, SETTER, |_, value| {
        Some(value.expect::<Generic>()?.setter())
            .filter(|setter| setter.is_true())
            .ok_or_else(|| Error::no_setter(value))
    });
    thread.define_method(TypeId::GENERIC, PRINT, |printer, value| {
        let generic: Generic = value.to().ok_or(fmt::Error)?;
        write!(printer, "#<generic {} ({})>", generic.spelling(), generic.each_method().count())
    });
    thread.define_method(TypeId::METHOD, PRINT, |printer, value| {
        let (method, kernel) = (value.to::<Method>().ok_or(fmt::Error)?, &printer.thread.runtime().kernel);
        let names = method
            .types()
            .map(|ty| kernel.descriptor(ty).name())
            .chain(method.has_rest().is_true().then_some("..."));
        write!(printer, "#<method ({})>", Vec::from_iter(names).join(", "))
    });
}
