//! Rust functions and closures as Scheme procedures, and tuples as arguments.

use esh_runtime::threads::blocking;
use esh_runtime::{Arity, Result, Thread, Value as Raw};

use crate::convert::{Seal, from_scheme, into_scheme};
use crate::{Arguments, Context, FromScheme, IntoScheme};

/// A Rust function that Scheme can call: one of up to eight [`FromScheme`] parameters, after a
/// `&mut Context` if it wants to call back, with an [`IntoScheme`] result. A panic in it becomes an error.
///
/// `Signature` only tells the implementations apart, and is always inferred.
pub trait Function<Signature>: 'static {
    #[doc(hidden)]
    const ARITY: Arity;

    #[doc(hidden)]
    fn call(&self, thread: &mut Thread, arguments: &[Raw], _: Seal) -> Result<Raw>;
}

fn argument<T: FromScheme>(thread: &mut Thread, arguments: &[Raw], position: usize) -> Result<T> {
    from_scheme(thread, arguments[position])
        .map_err(|error| error.about(format_args!("argument {}", position + 1)).at_argument(position))
}

macro_rules! signatures {
    ($(($($position:tt $parameter:ident)*))*) => {$(
        #[allow(unused_variables)]
        impl<Body, Output: IntoScheme, $($parameter: FromScheme),*> Function<fn($($parameter),*) -> Output> for Body
        where
            Body: Fn($($parameter),*) -> Output + 'static,
        {
            const ARITY: Arity = Arity::new(<[usize]>::len(&[$($position),*]), false);

            fn call(&self, thread: &mut Thread, arguments: &[Raw], _: Seal) -> Result<Raw> {
                let converted = ($(argument::<$parameter>(thread, arguments, $position)?,)*);
                let output = blocking(|| self($(converted.$position),*));
                into_scheme(thread, output)
            }
        }

        #[allow(unused_variables)]
        impl<Body, Output: IntoScheme, $($parameter: FromScheme),*> Function<(Box<Context>, fn($($parameter),*) -> Output)> for Body
        where
            Body: Fn(&mut Context, $($parameter),*) -> Output + 'static,
        {
            const ARITY: Arity = Arity::new(<[usize]>::len(&[$($position),*]), false);

            fn call(&self, thread: &mut Thread, arguments: &[Raw], _: Seal) -> Result<Raw> {
                let converted = ($(argument::<$parameter>(thread, arguments, $position)?,)*);
                let output = blocking(|| self(Context::lend(thread), $(converted.$position),*));
                into_scheme(thread, output)
            }
        }

        #[allow(unused_variables)]
        impl<$($parameter: IntoScheme),*> Arguments for ($($parameter,)*) {
            fn into_arguments(self, thread: &mut Thread, _: Seal) -> Result<Vec<Raw>> {
                Ok(vec![$(into_scheme(thread, self.$position)?),*])
            }
        }
    )*};
}

signatures! {
    ()
    (0 A)
    (0 A 1 B)
    (0 A 1 B 2 C)
    (0 A 1 B 2 C 3 D)
    (0 A 1 B 2 C 3 D 4 E)
    (0 A 1 B 2 C 3 D 4 E 5 F)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H)
}
