//! Rust values as Scheme objects.
//!
//! Each Rust type becomes a type of the dispatch kernel, whose metaobject is its [`Members`]. Finding that
//! metaobject on a value's type is the proof that the value holds that Rust type.

mod members;
mod parts;
mod trace;

use std::cell::{Cell, UnsafeCell};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use esh_runtime::embedding::{Access, Borrow, Guest, Handle, HostObject};
use esh_runtime::{Error as RawError, Result as RawResult, Thread, TypeId, Value as Raw};

pub use self::members::Members;
pub use self::parts::Parts;
pub use self::trace::{Trace, Tracer};
use crate::convert::{Role, Seal, at_argument};
use crate::function::Parameter;
use crate::{Context, Result, Value};

/// A Rust type whose values Scheme can hold as they are, with their identity, fields and methods.
///
/// It is usually [derived](derive@crate::Object). Rust's rules for references are checked at run time: a call that
/// would break one is a Scheme error.
pub trait Object: Trace + Sized + 'static {
    /// The name of the type in Scheme.
    const NAME: &str;

    /// Says what scripts can do with it. This runs once for each interpreter.
    fn describe(_members: &mut Members<Self>) {}
}

/// The kernel's type for `T`.
pub(crate) fn type_of<T: Object>(thread: &mut Thread) -> TypeId {
    thread.type_for::<T>(Members::<T>::install)
}

#[inline]
fn members_of<'a, T: Object>(thread: &Thread, value: Raw) -> Option<&'a Members<T>> {
    thread.runtime().kernel.descriptor(value.type_id()).metaobject()
}

/// A value that is known to stand for a `T`.
pub struct Instance<T> {
    value: Raw,
    borrow: Option<Borrow>,
    of: PhantomData<T>,
}

impl<T: Object> Instance<T> {
    #[inline]
    fn of(thread: &Thread, value: Raw) -> RawResult<Self> {
        let wrong_type = || RawError::wrong_type(&format!("an object of type {}", T::NAME), value);
        members_of::<T>(thread, value)
            .map(|_| Self { value, borrow: None, of: PhantomData })
            .ok_or_else(wrong_type)
    }

    fn content(&self) -> &'static HostObject {
        // SAFETY: all values of a type with `Members` are such objects.
        unsafe { HostObject::of(self.value) }
    }

    #[inline]
    fn address(&mut self, thread: &Thread, access: Access) -> RawResult<*mut T> {
        let borrow =
            self.content().borrow(thread, access).map_err(|reason| HostObject::refusal(T::NAME, reason))?;
        Ok(self.borrow.insert(borrow).address.cast())
    }

    #[inline]
    fn get(&mut self, thread: &Thread) -> RawResult<&T> {
        // SAFETY: it is a `T`, and stays borrowed for as long as this is.
        self.address(thread, Access::Shared).map(|address| unsafe { &*address })
    }

    #[inline]
    fn get_mut(&mut self, thread: &Thread) -> RawResult<&mut T> {
        // SAFETY: as above, and by nothing else.
        self.address(thread, Access::Exclusive).map(|address| unsafe { &mut *address })
    }
}

pub struct Borrowed;

macro_rules! borrowed_parameters {
    ($($get:ident $($mutable:ident)?;)*) => {$(
        impl<T: Object> Parameter<Borrowed> for &$($mutable)? T {
            type Held = Instance<T>;
            type Lent<'a> = &'a $($mutable)? T;

            #[inline]
            fn hold(arguments: &[Raw], position: usize, thread: &mut Thread, _: Seal) -> RawResult<Instance<T>> {
                Instance::of(thread, arguments[position]).map_err(|error| at_argument(error, position))
            }

            #[inline]
            fn lend<'a>(held: &'a mut Instance<T>, thread: &Thread, _: Seal) -> RawResult<Self::Lent<'a>> {
                held.$get(thread)
            }
        }

        impl<T: Object> Parameter<Borrowed> for Option<&$($mutable)? T> {
            const ROLE: Role = Role::Optional;
            type Held = Option<Instance<T>>;
            type Lent<'a> = Option<&'a $($mutable)? T>;

            fn hold(arguments: &[Raw], position: usize, thread: &mut Thread, seal: Seal) -> RawResult<Self::Held> {
                let given = arguments.get(position).filter(|value| value.is_true());
                given.map(|_| <&T as Parameter<Borrowed>>::hold(arguments, position, thread, seal)).transpose()
            }

            fn lend<'a>(held: &'a mut Self::Held, thread: &Thread, _: Seal) -> RawResult<Self::Lent<'a>> {
                held.as_mut().map(|instance| instance.$get(thread)).transpose()
            }
        }
    )*};
}

borrowed_parameters! {
    get;
    get_mut mut;
}

/// A `T` that an interpreter owns. It comes first, so that the two have one address.
#[repr(C)]
struct Lodged<T> {
    object: UnsafeCell<ManuallyDrop<T>>,
    is_taken: Cell<bool>,
}

impl<T: Object> Guest for Lodged<T> {
    fn trace(&self, visit: &mut dyn FnMut(&Handle)) {
        // SAFETY: a guest is traced only while it is neither borrowed nor taken.
        unsafe { &**self.object.get() }.trace(&mut Tracer(visit));
    }
}

impl<T> Drop for Lodged<T> {
    fn drop(&mut self) {
        if !self.is_taken.get() {
            // SAFETY: it is still here, and this is the last use of it.
            unsafe { ManuallyDrop::drop(self.object.get_mut()) };
        }
    }
}

impl Context {
    /// Moves `object` into the interpreter, which drops it when Scheme no longer reaches it.
    pub fn object<T: Object + Send + Sync>(&mut self, object: T) -> Result<Value> {
        // SAFETY: the bounds say so.
        unsafe { self.lodge(object, false) }
    }

    /// The same for one that is not `Send` and `Sync`. Only this thread can use it, and no other drops it.
    pub fn local_object<T: Object>(&mut self, object: T) -> Result<Value> {
        // SAFETY: it is local.
        unsafe { self.lodge(object, true) }
    }

    /// # Safety
    /// Unless it `is_local`, the object must be `Send` and `Sync`.
    unsafe fn lodge<T: Object>(&mut self, object: T, is_local: bool) -> Result<Value> {
        let guest = Box::new(Lodged {
            object: UnsafeCell::new(ManuallyDrop::new(object)),
            is_taken: Cell::new(false),
        });
        self.run(|thread| {
            let id = type_of::<T>(thread);
            // SAFETY: the caller's promise.
            unsafe { thread.host_object(id, guest, is_local) }
        })
    }

    /// Lets `work` read the Rust object that `value` stands for.
    pub fn with<T: Object, R>(&mut self, value: &Value, work: impl FnOnce(&T) -> R) -> Result<R> {
        self.attempt(|thread| {
            let mut instance = Instance::of(thread, value.raw(thread)?)?;
            instance.get(thread).map(|object| thread.away(|_| work(object)))
        })
    }

    /// Lets `work` change the Rust object that `value` stands for.
    pub fn with_mut<T: Object, R>(&mut self, value: &Value, work: impl FnOnce(&mut T) -> R) -> Result<R> {
        self.attempt(|thread| {
            let mut instance = Instance::of(thread, value.raw(thread)?)?;
            instance.get_mut(thread).map(|object| thread.away(|_| work(object)))
        })
    }

    /// Takes back an object that the interpreter owns. For a script to use it after that is an error.
    pub fn take<T: Object>(&mut self, value: &Value) -> Result<T> {
        self.attempt(|thread| {
            let address = Instance::<T>::of(thread, value.raw(thread)?)?.content().surrender(thread);
            let address = address.map_err(|reason| HostObject::refusal(T::NAME, reason))?;
            // SAFETY: `lodge` made every owned object, and a surrendered one is never used again.
            unsafe {
                let lodged = &*address.cast::<Lodged<T>>();
                lodged.is_taken.set(true);
                Ok(ManuallyDrop::take(&mut *lodged.object.get()))
            }
        })
    }

    /// Defines `<name>` as the type of `T`, for methods to specialize on; `name?`; and the type's
    /// [functions](Members::function), such as `make-name`. Objects work without this.
    pub fn define_type<T: Object>(&mut self) -> Result<()> {
        self.attempt(|thread| {
            let id = type_of::<T>(thread);
            thread.global_to_define(&format!("<{}>", T::NAME)).define(id.value());
            for (name, arity, body) in Members::<T>::described().functions {
                let procedure = thread.shared_host_function(&name, arity, body);
                thread.global_to_define(&name).define(procedure);
            }
            Ok(())
        })
    }
}
