//! An embeddable Scheme that glues native libraries together.
//!
//! ```
//! let mut scheme = esh::Interpreter::new();
//! scheme.define_function("shout", |text: String| text.to_uppercase());
//! let greeting: String = scheme.eval(r#"(shout (string-append "hello, " "world"))"#)?;
//! assert_eq!(greeting, "HELLO, WORLD");
//! # Ok::<(), esh::Error>(())
//! ```

mod builder;
mod context;
mod convert;
mod error;
mod function;
mod host;
mod process;
mod value;

pub use builder::Builder;
pub use context::{Context, Interpreter};
pub use convert::{Arguments, FromScheme, IntoScheme};
pub use error::{Error, Location, Result};
pub use esh_ix::{Importer, Request as HeaderRequest};
pub use esh_runtime::ErrorKind;
pub use esh_runtime::engine::Engine;
pub use function::Function;
pub use process::finish;
pub use value::Value;
