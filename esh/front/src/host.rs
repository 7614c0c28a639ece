//! What the expander asks of the program that embeds it. The front end itself touches no file.

use std::path::Path;
use std::sync::Arc;

use crate::bytecode::Procedure;
use crate::unit::{Store, Unit};
use crate::{Datum, EnumeratorSource, Error, ErrorKind, Expander, HeaderRequest, Opaque, Source};

/// The expander's way to files, libraries and C. An error with no span gets that of the asking form.
pub trait Host {
    /// Looks for the library `(name ...)` on the library path.
    fn find_library(&mut self, name: &[String]) -> Result<Option<FoundLibrary>, Error>;

    /// Reads a file for `include`.
    fn read_source(&mut self, path: &Path) -> Result<Arc<Source>, Error>;

    /// Imports a header for `c-include`.
    fn import_header(&mut self, request: &HeaderRequest) -> Result<Foreign, Error>;

    /// The C library, unless this host leaves it out.
    fn libc(&mut self) -> Option<Foreign>;

    /// Whether `name` may lead to an enumerator of C++ in this way, in the foreign module that has this number.
    fn may_give_enumerator(&mut self, _module: u32, _name: &str, _way: EnumeratorSource) -> bool {
        false
    }

    /// Whether `name` is a macro that declares `static` variables, in the foreign module that has this number.
    fn has_statics(&mut self, _module: u32, _name: &str) -> bool {
        false
    }

    /// Whether `name` is a type or a constant, other than a pointer, in the foreign module that has this number.
    fn is_c_constant(&mut self, _module: u32, _name: &str) -> bool {
        false
    }

    /// The way to compiled code, unless this host loads none.
    fn store(&mut self) -> Option<&mut dyn Store> {
        None
    }

    /// Runs procedures of no arguments now, and gives the value of the last. The code may use `expander`,
    /// which is the asking one's state, on loan.
    fn evaluate(
        &mut self,
        _expander: &mut Expander,
        _procedures: Vec<Arc<Procedure>>,
    ) -> Result<Datum, Error> {
        Err(runs_no_code())
    }

    /// Calls a procedure that [`Host::evaluate`] gave, in the same way.
    fn call(
        &mut self,
        _expander: &mut Expander,
        _procedure: &Opaque,
        _argument: &Datum,
    ) -> Result<Datum, Error> {
        Err(runs_no_code())
    }
}

fn runs_no_code() -> Error {
    Error::new(ErrorKind::Syntax, "here a macro must be defined by `syntax-rules`", None)
}

/// What a library name stands for.
pub enum FoundLibrary {
    /// A file that holds its `define-library`.
    Source(Arc<Source>),
    /// The `define-library` of a library that ships with esh. It may import the core, and as with the libraries
    /// of the image, an error in it is laid to its caller.
    BuiltIn(&'static str),
    /// A compiled file that has no source beside it.
    Compiled(Unit),
    /// A glue file.
    Foreign(Foreign),
}

/// An imported header or glue file.
#[derive(Clone)]
pub struct Foreign {
    /// The number in its [`Home::Foreign`](crate::bytecode::Home::Foreign).
    pub id: u32,
    /// What it defines.
    pub names: Arc<dyn ForeignNames>,
}

/// A set of C names. The expander asks about one name at a time, so that an unused one costs nothing.
pub trait ForeignNames: Send + Sync {
    /// Whether `name` is in the set.
    fn contains(&self, name: &str) -> bool;

    /// Every name, for tools that list them.
    fn all(&self) -> Vec<String> {
        Vec::new()
    }

    /// The glue that describes them.
    fn bytes(&self) -> &[u8] {
        &[]
    }
}
