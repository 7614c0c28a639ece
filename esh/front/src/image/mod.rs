//! The image: the built-in libraries, compiled when esh is built and decoded a name at a time.
//!
//! One library, `(esh core)`, holds all that a script sees, and the standard libraries only give names to
//! its bindings. Any other is kept as a datum, to be expanded if it is imported. An image is a [`Table`] of the sections named below.

mod build;
mod table;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use build::{BuiltImage, build_image};
pub(crate) use table::Table;

use crate::Datum;
use crate::bytecode::Procedure;

/// A [`Definition`] for each name that the core library defines.
const DEFINITIONS: &str = "definitions";
/// The core library's procedures that are never assigned, by name.
const PROCEDURES: &str = "procedures";
/// One procedure that runs the core library's other forms, if it has any.
const BODY: &str = "body";
/// For each public library, a table from the names that it exports to their names in the core library.
const LIBRARIES: &str = "libraries";
/// The `define-library` form of each other library.
const SOURCES: &str = "sources";
/// All the tables of [`LIBRARIES`] in one.
const EXPORTS: &str = "exports";

#[derive(Serialize, Deserialize)]
pub(crate) enum Definition {
    Variable,
    /// The `syntax-rules` form of a macro.
    Macro(Datum),
}

#[derive(Clone, Copy)]
pub(crate) struct Image {
    sections: Table,
    definitions: Table,
    pub exports: Table,
}

impl Image {
    pub fn new(bytes: &'static [u8]) -> Self {
        let sections = Table(bytes);
        let section = |name| sections.table(name).unwrap_or_default();
        Self { sections, definitions: section(DEFINITIONS), exports: section(EXPORTS) }
    }

    pub fn definition(self, name: &str) -> Option<Definition> {
        self.definitions.get(name).map(decode)
    }

    pub fn procedure(self, name: &str) -> Option<Procedure> {
        self.sections.table(PROCEDURES)?.get(name).map(decode)
    }

    pub fn body(self) -> Option<Procedure> {
        self.sections.get(BODY).map(decode)
    }

    /// The written names of all the libraries.
    pub fn library_names(self) -> impl Iterator<Item = &'static str> {
        [LIBRARIES, SOURCES]
            .into_iter()
            .filter_map(move |section| self.sections.table(section))
            .flat_map(Table::keys)
    }

    /// The exports of the library with this written name.
    pub fn library(self, name: &str) -> Option<Table> {
        self.sections.table(LIBRARIES)?.table(name)
    }

    /// The written name of the library that has `exports`.
    pub fn library_name(self, exports: Table) -> Option<&'static str> {
        let all = self.sections.table(LIBRARIES)?;
        all.keys().find(|name| all.get(name).is_some_and(|own| std::ptr::eq(own, exports.0)))
    }

    pub fn bytes(self) -> &'static [u8] {
        self.sections.0
    }

    pub fn digest(self) -> u64 {
        crate::unit::digest(self.bytes())
    }

    pub fn has_source(self, name: &str) -> bool {
        self.sections.table(SOURCES).is_some_and(|sources| sources.get(name).is_some())
    }

    /// The definition of the library with this written name, if it has code or imports of its own.
    pub fn source(self, name: &str) -> Option<Datum> {
        self.sections.table(SOURCES)?.get(name).map(decode)
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("bytecode and data always serialize")
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> T {
    postcard::from_bytes(bytes).expect("the image was built by this version of the front end")
}
