//! The layouts of collected objects, each declared once, as a typed view of a [`Value`].
//!
//! A view is only ever made from a value with the right type word, which is what makes its accessors
//! safe. The native back end reads the same slot numbers.

mod bytevector;
mod ephemeron;
mod list;
mod number;
mod owned;
mod string;
mod symbol;
mod vector;

pub use self::bytevector::Bytevector;
pub use self::ephemeron::Ephemeron;
pub(crate) use self::ephemeron::Ephemerons;
pub use self::list::ListIter;
pub use self::owned::{Owned, OwnedObjects, Resident};
pub use self::string::Text;
pub use self::symbol::{Keyword, Symbol, SymbolTable};
pub use self::vector::{Values, Vector};
use crate::code::Template;
use crate::{Result, Thread, TypeId, Value};

/// Declares a view of the values of one built-in type. `$expected` completes "expected ..." in errors.
macro_rules! view {
    ($(#[$doc:meta])* $view:ident, $id:ident, $expected:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $view($crate::Value);

        impl $view {
            /// The value that this is a view of.
            #[allow(dead_code, reason = "some views are only ever read")]
            #[inline]
            pub fn value(self) -> $crate::Value {
                self.0
            }
        }

        impl $crate::FromValue for $view {
            const EXPECTED: &str = $expected;

            #[inline]
            fn from_value(value: $crate::Value) -> Option<Self> {
                value.is($crate::TypeId::$id).then_some(Self(value))
            }
        }

        impl $crate::IntoValue for $view {
            #[inline]
            fn into_value(self, _: &mut $crate::Thread) -> $crate::Result<$crate::Value> {
                Ok(self.0)
            }
        }
    };
}

/// Declares a slot that every object of a view has: its number, its reader and perhaps its writer.
macro_rules! slots {
    ($view:ident { $($index:literal $constant:ident: $get:ident $(, $set:ident)?;)* }) => {
        impl $view {$(
            #[doc = concat!("The slot of [`Self::", stringify!($get), "`].")]
            #[allow(dead_code, reason = "only the layouts that native code reads need it")]
            pub const $constant: usize = $index;

            #[doc = concat!("Reads the `", stringify!($get), "` slot.")]
            #[allow(dead_code, reason = "some slots are read only by machine code")]
            #[inline]
            pub fn $get(self) -> $crate::Value {
                // SAFETY: every object of this type has this slot.
                unsafe { self.0.slot($index) }
            }

            $(
                #[doc = concat!("Writes the `", stringify!($get), "` slot.")]
                #[inline]
                pub fn $set(self, value: $crate::Value) {
                    // SAFETY: every object of this type has this slot.
                    unsafe { self.0.set_slot($index, value) }
                }
            )?
        )*}
    };
}

pub(crate) use {slots, view};

view!(
    /// A pair: two slots and no header.
    Pair, PAIR, "a pair"
);
slots!(Pair {
    0 CAR: car, set_car;
    1 CDR: cdr, set_cdr;
});

view!(
    /// The home of a variable that `set!` changes.
    VariableBox, BOX, "a box"
);
slots!(VariableBox {
    0 CONTENT: content, set_content;
});

view!(
    /// A compound procedure: its template, then what it captured.
    Closure, CLOSURE, "a compound procedure"
);

impl Closure {
    /// The slot of the template.
    pub const TEMPLATE: usize = 0;
    /// The slot of the first captured value.
    pub const CAPTURES: usize = 1;

    /// The template as a value.
    pub fn owned_template(self) -> Result<Owned<Template>> {
        // SAFETY: every closure has this slot.
        unsafe { self.0.slot(Self::TEMPLATE) }.expect()
    }

    /// What it has captured.
    pub fn captures<'a>(self) -> &'a [Value] {
        let count = self.template().procedure.captures.len();
        // SAFETY: a closure has a slot for each capture of its procedure.
        unsafe { std::slice::from_raw_parts((self.0.payload() as *const Value).add(Self::CAPTURES), count) }
    }

    /// The code that this closure runs.
    #[inline]
    pub fn template<'a>(self) -> &'a Template {
        // SAFETY: a closure's first slot is its template, which it keeps alive.
        unsafe { &*(self.0.slot(Self::TEMPLATE).payload() as *const Template) }
    }
}

impl Thread {
    /// A fresh pair.
    #[inline]
    pub fn cons(&mut self, car: Value, cdr: Value) -> Value {
        self.object(TypeId::PAIR, [car, cdr])
    }
}
