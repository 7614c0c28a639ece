//! The special forms, a family to a file. Each adds its functions to [`Expansion`](super::Expansion).

mod binding;
mod conditional;
mod export;
mod foreign;
mod generic;
mod import;
mod library;
mod load;
mod options;
mod quasiquote;
mod record;
mod splice;

pub(super) use binding::parameters;
pub(super) use conditional::disjunction;
pub(crate) use foreign::C_CHECK_HOOK;
pub use generic::{EXTENSIBLE, OPERATOR_COUNT};
pub(super) use generic::{generic_names, method_addition, method_expression};
pub(crate) use load::Found;
pub(super) use options::lambda_with_options;
pub(super) use record::record_definitions;
pub use splice::FEATURES;
