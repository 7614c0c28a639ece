//! Closures for C interfaces that take a function pointer and no data to go with it.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::{io, mem, ptr};

use parking_lot::Mutex;

use crate::Trampolines;
use crate::x86_64::{MAX_BOUND_INTEGERS, prepend_argument};

static TRAMPOLINES: Mutex<Option<Trampolines>> = Mutex::new(None);

/// A C function with its first argument filled in. Its address is good until this is dropped.
pub struct Bound {
    address: usize,
    /// The function and the argument, as [`prepend_argument`] reads them.
    _target: Box<[usize; 2]>,
}

impl Bound {
    /// How many of the other arguments may be integers or pointers. Any number may be reals.
    pub const MAX_INTEGERS: usize = MAX_BOUND_INTEGERS;

    /// Makes a function that calls `function` with `data` and then its own arguments. That function must not return
    /// a struct in memory.
    pub fn new(function: *const c_void, data: *mut c_void) -> io::Result<Self> {
        let target = Box::new([function.expose_provenance(), data.expose_provenance()]);
        let trampolines = &mut *TRAMPOLINES.lock();
        let trampolines = match trampolines {
            Some(trampolines) => trampolines,
            None => trampolines.insert(Trampolines::new()?),
        };
        let address = trampolines.allocate(ptr::from_ref(&*target).expose_provenance(), prepend_argument)?;
        Ok(Self { address, _target: target })
    }

    /// The address of the function.
    pub fn address(&self) -> *const c_void {
        ptr::with_exposed_provenance(self.address)
    }
}

impl Drop for Bound {
    fn drop(&mut self) {
        extern "C" fn dropped() {
            eprintln!("esh: a closure was called after it had been freed");
            std::process::abort();
        }
        TRAMPOLINES.lock().iter_mut().for_each(|trampolines| trampolines.free(self.address, dropped));
    }
}

/// A Rust closure that C can call through a `P`, which is a type of function pointer. A panic in it aborts.
///
/// ```
/// use esh_kernel::Closure;
///
/// let step = 10;
/// let closure = Closure::<unsafe extern "C" fn(i32) -> i32>::new(move |number: i32| number + step)?;
/// // SAFETY: the closure is alive, on this thread.
/// assert_eq!(unsafe { closure.pointer()(32) }, 42);
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Closure<'a, P> {
    bound: Bound,
    _body: Box<dyn Body + 'a>,
    pointer: PhantomData<P>,
}

trait Body {}

impl<T> Body for T {}

impl<'a, P> Closure<'a, P> {
    /// Gives `body` an address.
    pub fn new<F: 'a>(body: F) -> io::Result<Self>
    where
        P: Signature<F>,
    {
        let body = Box::new(body);
        let bound = Bound::new(P::entry(), ptr::from_ref(&*body).cast_mut().cast())?;
        Ok(Self { bound, _body: body, pointer: PhantomData })
    }

    /// The function. It may be called for as long as the closure lives, and from other threads if its body is `Sync`.
    pub fn pointer(&self) -> P {
        // SAFETY: `new` took only a `P` that is a `Signature`, and so a pointer to a function of the body's type.
        unsafe { mem::transmute_copy(&self.bound.address()) }
    }
}

/// A type that C passes in one register.
///
/// # Safety
/// It must be an integer, a real or a thin pointer of at most 64 bits, or else `()`.
pub unsafe trait Scalar {}

macro_rules! scalars {
    ($($ty:ty),*) => {$(
        // SAFETY: it is one of those.
        unsafe impl Scalar for $ty {}
    )*};
}

scalars!(bool, i8, u8, i16, u16, i32, u32, i64, u64, isize, usize, f32, f64, ());

// SAFETY: a pointer to a sized type is thin.
unsafe impl<T> Scalar for *const T {}
// SAFETY: as above.
unsafe impl<T> Scalar for *mut T {}

/// A type of C function pointer that a closure of type `F` can stand behind.
///
/// # Safety
/// It must be an unsafe function pointer whose calls, with a pointer to an `F` put first, suit [`Signature::entry`].
pub unsafe trait Signature<F> {
    /// The C function that calls an `F`.
    fn entry() -> *const c_void;
}

macro_rules! signatures {
    ($(($($argument:ident: $ty:ident),*))*) => {$(
        // SAFETY: the entry takes the same scalars after the closure, and there are few enough of them.
        unsafe impl<F: Fn($($ty),*) -> R, R: Scalar, $($ty: Scalar),*> Signature<F> for unsafe extern "C" fn($($ty),*) -> R {
            fn entry() -> *const c_void {
                extern "C" fn call<F: Fn($($ty),*) -> R, R, $($ty),*>(body: &F, $($argument: $ty),*) -> R {
                    body($($argument),*)
                }
                call::<F, R, $($ty),*> as *const c_void
            }
        }
    )*};
}

signatures! {
    ()
    (first: A)
    (first: A, second: B)
    (first: A, second: B, third: C)
    (first: A, second: B, third: C, fourth: D)
    (first: A, second: B, third: C, fourth: D, fifth: E)
}
