//! An embeddable Scheme that glues native libraries together.
//!
//! ```
//! let mut scheme = esh::Interpreter::new();
//! scheme.define_function("shout", |text: String| text.to_uppercase());
//! let greeting: String = scheme.eval(r#"(shout (string-append "hello, " "world"))"#)?;
//! assert_eq!(greeting, "HELLO, WORLD");
//! # Ok::<(), esh::Error>(())
//! ```

/// Gives `$declare` the positions of a tuple of each length, each with a name for its type and one for a marker.
macro_rules! for_each_length {
    ($declare:ident) => {
        $declare! {
            (0 A MA)
            (0 A MA 1 B MB)
            (0 A MA 1 B MB 2 C MC)
            (0 A MA 1 B MB 2 C MC 3 D MD)
            (0 A MA 1 B MB 2 C MC 3 D MD 4 E ME)
            (0 A MA 1 B MB 2 C MC 3 D MD 4 E ME 5 F MF)
            (0 A MA 1 B MB 2 C MC 3 D MD 4 E ME 5 F MF 6 G MG)
            (0 A MA 1 B MB 2 C MC 3 D MD 4 E ME 5 F MF 6 G MG 7 H MH)
            (0 A MA 1 B MB 2 C MC 3 D MD 4 E ME 5 F MF 6 G MG 7 H MH 8 I MI)
            (0 A MA 1 B MB 2 C MC 3 D MD 4 E ME 5 F MF 6 G MG 7 H MH 8 I MI 9 J MJ)
            (0 A MA 1 B MB 2 C MC 3 D MD 4 E ME 5 F MF 6 G MG 7 H MH 8 I MI 9 J MJ 10 K MK)
            (0 A MA 1 B MB 2 C MC 3 D MD 4 E ME 5 F MF 6 G MG 7 H MH 8 I MI 9 J MJ 10 K MK 11 L ML)
        }
    };
}

/// The glue that a build script has made under this name with `esh-build`, for [`Builder::library_glue`].
#[macro_export]
macro_rules! include_glue {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".glue"))
    };
}

mod arguments;
mod builder;
#[doc(hidden)]
pub mod compiled;
mod context;
mod convert;
#[doc(hidden)]
pub mod derived;
mod dispatch;
mod environment;
mod error;
mod evaluation;
mod function;
mod host;
mod object;
mod passthrough;
mod process;
mod scope;
mod serde;
mod value;
mod view;

pub use esh_derive::{FromScheme, IntoScheme, Object, Trace, methods};
pub use esh_ix::{Importer, Request as HeaderRequest};
pub use esh_runtime::ErrorKind;
pub use esh_runtime::embedding::Capability;
pub use esh_runtime::engine::Engine;

pub use self::arguments::{Argument, Arguments};
pub use self::builder::Builder;
pub use self::context::{Callee, Context, Interpreter, Interrupter};
pub use self::convert::{FromScheme, IntoScheme, Pair, Symbol, Values};
pub use self::dispatch::{Class, Metaobject, Method};
#[doc(hidden)]
pub use self::environment::IMPORTER_OPTION;
pub use self::error::{Call, Error, Location, Result};
pub use self::evaluation::Evaluation;
pub use self::function::{Function, Local, LocalMut, SharedFunction};
pub use self::object::{Members, Object, Parts, Trace, Tracer};
pub use self::process::{finish, finish_with};
pub use self::scope::Scope;
pub use self::serde::Serde;
pub use self::value::Value;
pub use self::view::View;

/// The Rust in the manual is run, and so is what must not compile.
#[cfg(doctest)]
mod pages {
    #[doc = include_str!("../../../README.md")]
    mod readme {}
    #[doc = include_str!("../../../docs/embedding.md")]
    mod embedding {}
    #[doc = include_str!("../../../docs/rust-types.md")]
    mod rust_types {}
    #[doc = include_str!("../../../docs/sandbox.md")]
    mod sandbox {}
    #[doc = include_str!("../../../docs/dispatch.md")]
    mod dispatch {}
    #[doc = include_str!("misuse.md")]
    mod misuse {}
}
