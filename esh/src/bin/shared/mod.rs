//! What `esh` and `eshc` have in common.

mod exit_handlers;
pub mod places;
pub mod start;
