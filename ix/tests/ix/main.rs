//! The importer as its users meet it.
