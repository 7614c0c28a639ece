//! Imports C headers into glue.
