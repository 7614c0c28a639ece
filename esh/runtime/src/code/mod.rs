//! Code as one runtime holds it: bytecode linked to its constants and variables, and the way there from
//! source.

mod builder;
mod claims;
mod compiled;
mod datum;
mod environment;
mod evaluate;
mod global;
mod redefinition;
mod site;
mod syntax;
mod template;

pub(crate) use self::builder::ValueBuilder;
pub(crate) use self::claims::{Claim, Claims};
pub use self::compiled::open_unit;
pub(crate) use self::datum::EmbeddedValues;
pub use self::environment::Environment;
pub use self::evaluate::Program;
pub use self::global::{GLOBAL_DEFINE, GLOBAL_REF, GLOBAL_SET, Global, Globals, Meaning, State};
pub use self::site::{Site, Sites};
pub(crate) use self::syntax::install;
pub use self::template::{Feedback, Template};
