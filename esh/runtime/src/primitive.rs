//! Primitives: procedures written in Rust. Each is declared by `#[primitive]` on its function, and the
//! linker gathers the declarations into one table.

use std::fmt::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::ptr;

use once_cell::sync::Lazy;
use rustc_hash::FxHashMap;

use crate::dispatch::{CALL, PRINT, SETTER};
use crate::{Error, ErrorKind, FromValue, Result, Thread, TypeId, Value};

#[linkme::distributed_slice]
pub(crate) static PRIMITIVES: [&'static Primitive];

/// The descriptor of a primitive. A name that starts with `%` is for the built-in libraries and engines.
pub struct Primitive {
    /// Its name in Scheme.
    pub name: &'static str,
    /// The path of its function in Rust.
    pub path: &'static str,
    /// A line that shows how it is called, and then its doc comment.
    pub documentation: &'static str,
    /// How many arguments it takes.
    pub arity: Arity,
    /// The name of the primitive that is its setter.
    pub setter: Option<&'static str>,
    /// Converts the arguments, whose number has been checked, and does the work.
    pub function: fn(&mut Thread, &[Value]) -> Result<Value>,
    /// The same for an engine to call directly, if the primitive is a leaf.
    pub leaf: Option<Leaf>,
}

/// Takes the number of arguments, which must be right and at most four, and then those. It gives
/// [`Value::UNBOUND`] if it fails.
pub type Leaf = extern "C" fn(&mut Thread, usize, Value, Value, Value, Value) -> Value;

#[inline(always)]
pub(crate) fn as_leaf(work: impl FnOnce() -> Option<Value>) -> Value {
    panic::catch_unwind(AssertUnwindSafe(work)).ok().flatten().unwrap_or(Value::UNBOUND)
}

impl Primitive {
    /// The primitive called `name`.
    pub fn named(name: &str) -> Option<&'static Self> {
        static BY_NAME: Lazy<FxHashMap<&str, &Primitive>> =
            Lazy::new(|| PRIMITIVES.iter().map(|&primitive| (primitive.name, primitive)).collect());
        BY_NAME.get(name).copied()
    }

    /// Every primitive.
    pub fn all() -> &'static [&'static Self] {
        &PRIMITIVES
    }

    /// What a name of the front end's `Home::Primitive` stands for: a primitive, a built-in class, or `&out`.
    pub fn constant_named(name: &str) -> Option<Value> {
        let other = || if name == "&out" { Some(Value::OUT) } else { TypeId::named(name).map(TypeId::value) };
        Self::named(name).map(Self::value).or_else(other)
    }

    /// Whether it is for the built-in libraries and the engines alone.
    pub fn is_internal(&self) -> bool {
        self.name.starts_with('%')
    }

    /// The primitive as a procedure.
    pub fn value(&'static self) -> Value {
        Value::typed(TypeId::PRIMITIVE, ptr::from_ref(self) as usize)
    }
}

impl FromValue for &'static Primitive {
    const EXPECTED: &'static str = "a primitive";

    #[inline]
    fn from_value(value: Value) -> Option<Self> {
        // SAFETY: only `Primitive::value` makes this type word, from a static.
        value.is(TypeId::PRIMITIVE).then(|| unsafe { &*(value.payload() as *const Primitive) })
    }
}

/// The numbers of arguments that a procedure accepts.
#[derive(Clone, Copy, Debug)]
pub struct Arity {
    /// The least.
    pub required: usize,
    /// How many more may follow.
    pub optional: usize,
    /// Whether any number may follow those.
    pub rest: bool,
}

impl Arity {
    /// Exactly `count`, or at least that many if `rest`.
    pub const fn new(count: usize, rest: bool) -> Self {
        Self { required: count, optional: 0, rest }
    }

    /// Whether `count` arguments will do.
    #[inline]
    pub fn accepts(self, count: usize) -> bool {
        count >= self.required && (self.rest || count <= self.required + self.optional)
    }

    /// Fails unless `count` arguments will do.
    #[inline]
    pub fn check(self, count: usize) -> Result<()> {
        if self.accepts(count) { Ok(()) } else { Err(Self::mismatch(&[self], count)) }
    }

    /// The error for `count` arguments that none of `choices` accepts.
    #[cold]
    pub(crate) fn mismatch(choices: &[Self], count: usize) -> Error {
        let choices: Vec<String> = choices.iter().map(Self::to_string).collect();
        let expected = if choices.is_empty() { "no number of".to_owned() } else { choices.join(" or ") };
        let plural = if matches!(&*expected, "1" | "at least 1") { "" } else { "s" };
        Error::new(ErrorKind::Arity, format!("expected {expected} argument{plural}, got {count}"))
    }
}

impl fmt::Display for Arity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { required, rest: true, .. } => write!(formatter, "at least {required}"),
            Self { required, optional: 0, .. } => write!(formatter, "{required}"),
            Self { required, optional, .. } => write!(formatter, "{required} to {}", required + optional),
        }
    }
}

#[inline]
pub(crate) fn call(thread: &mut Thread, callee: Value, arguments: &[Value]) -> Result<Value> {
    let primitive: &Primitive = callee.expect()?;
    let result =
        primitive.arity.check(arguments.len()).and_then(|()| (primitive.function)(thread, arguments));
    result.map_err(|error| if primitive.is_internal() { error } else { error.within(primitive.name) })
}

pub(crate) fn install(thread: &mut Thread) {
    thread.define_method(TypeId::PRIMITIVE, CALL, call);
    thread.define_method(TypeId::PRIMITIVE, SETTER, |_, value| {
        let setter = value.expect::<&Primitive>()?.setter.and_then(Primitive::named);
        setter.map(Primitive::value).ok_or_else(|| Error::no_setter(value))
    });
    thread.define_method(TypeId::PRIMITIVE, PRINT, |printer, value| {
        write!(printer, "#<primitive {}>", value.to::<&Primitive>().ok_or(fmt::Error)?.name)
    });
}
