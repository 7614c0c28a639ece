//! A program that `eshc` has made, from the inside.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use esh_front::unit::{Unit, digest};
use esh_glue::Glue;
use esh_ix::Request;
use esh_runtime::c::load_library_image;
use esh_runtime::code::open_unit;

use super::Header;
use crate::{Context, Error, Result};

/// The key under which a program's unit carries a shared library of the C that was linked into it.
pub const C_CODE: u64 = 0;
/// Names the folder into which a trial run puts the glue that it has compiled, each in a file named by its key.
pub const TRIAL_VARIABLE: &str = "ESHC_TRIAL";

/// The program that this process is.
pub struct Program {
    header: &'static Header,
    unit: Unit,
    trial: Option<PathBuf>,
}

static PROGRAM: OnceLock<Program> = OnceLock::new();

impl Program {
    /// Opens the program whose header is at `address`.
    ///
    /// # Safety
    /// `eshc` must have put one there, in the executable.
    pub unsafe fn at(address: usize) -> Result<&'static Self> {
        // SAFETY: the caller's promise.
        let (header, path) = (unsafe { Header::at(address) }, env::current_exe().unwrap_or_default());
        let unit = open_unit(header.unit(), &path).map_err(|problem| Error::new(problem.of(&path)))?;
        Ok(PROGRAM.get_or_init(|| Self {
            header,
            unit,
            trial: env::var_os(TRIAL_VARIABLE).map(PathBuf::from),
        }))
    }

    /// The folder that it is in.
    pub fn folder(&self) -> &Path {
        self.unit.path().parent().unwrap_or(Path::new(""))
    }

    /// Runs it.
    pub fn run(&self, context: &mut Context) -> Result<()> {
        if let Some(library) = self.unit.carried(C_CODE) {
            Self::load_c_code(&library)?;
        }
        self.header.offer_native_code(&self.unit, context.runtime());
        context.attempt(|thread| match self.unit.only_libraries() {
            Some(_) => thread.instantiate(&self.unit).map(drop),
            None => thread.run_program(self.unit.clone()).map(drop),
        })
    }

    /// Loads the C that is linked into a program, which its compilation needs too.
    pub fn load_c_code(library: &[u8]) -> Result<()> {
        let loaded = load_library_image(library, libc::RTLD_GLOBAL);
        loaded.map(drop).map_err(|error| Error::new(format!("cannot load the program's C code: {error}")))
    }
}

/// The glue for `request`: what the program carries from its trial run, or else what `import` gives.
pub(crate) fn import(
    request: &Request,
    import: impl FnOnce() -> std::result::Result<Glue, String>,
) -> std::result::Result<Glue, String> {
    let Some(Program { unit, trial, .. }) = PROGRAM.get() else { return import() };
    let key = digest(format!("{request:?}"));
    if let Some(bytes) = unit.carried(key) {
        return Glue::from_bytes(bytes)
            .map(|glue| glue.kept_in(unit.path()))
            .map_err(|error| error.to_string());
    }
    let glue = import()?;
    let record = trial.as_ref().map(|folder| fs::write(folder.join(key.to_string()), glue.as_bytes()));
    record.transpose().map(|_| glue).map_err(|error| format!("cannot record it for eshc: {error}"))
}
