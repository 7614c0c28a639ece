//! The shared library inside a glue. It is loaded from memory, so it needs no folder that can be written to.

use std::fs::File;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::{AtomicU64, Ordering};

use esh_glue::{Share, Wrapper};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY, RTLD_LOCAL};

use super::Module;
use super::sharing::Copies;
use crate::c::{Address, loader_error};
use crate::{Result, Thread, Value};

/// A function that gives the address of what a wrapper stands for, on the calling thread.
pub(super) type Locator = extern "C" fn() -> Address;

/// A glue's code in this process.
pub(super) struct Loaded {
    library: ManuallyDrop<Library>,
    /// What the loader knows it by.
    path: String,
}

impl Module {
    /// The glue's own code, which is loaded when it is first needed.
    pub(super) fn code(&self) -> std::result::Result<&Library, String> {
        self.loaded().map(|loaded| &*loaded.library)
    }

    /// Loads the code so that later code can bind to it, and gives the copies that it uses.
    pub(super) fn lend(&self) -> std::result::Result<&Copies, String> {
        let copies = self.copies()?;
        // A variable of C++ lies in whichever library is loaded first.
        if self.is_cxx() {
            return Ok(copies);
        }
        let path = &self.loaded()?.path;
        loader_error::set_aside();
        // SAFETY: the library is loaded already, so no initializer runs.
        let shared = unsafe { Library::open(Some(path), RTLD_LAZY | RTLD_GLOBAL | libc::RTLD_NOLOAD) };
        shared.map(|_| copies).map_err(|error| format!("cannot share the compiled code of its glue: {error}"))
    }

    fn loaded(&self) -> std::result::Result<&Loaded, String> {
        let load = || {
            self.libraries()?;
            let code = self.glue().code().map_err(|error| error.to_string())?;
            if code.exports {
                self.libraries.held_back()?;
            }
            let image = self.copies()?.stamp(code.library, self.is_cxx());
            let scope = if code.exports { RTLD_GLOBAL } else { RTLD_LOCAL };
            load_with_path(&image, scope)
                .map(|(library, path)| Loaded { library, path })
                .map_err(|error| format!("cannot load the compiled code of its glue: {error}"))
        };
        self.code.get_or_init(load).as_ref().map_err(String::clone)
    }

    /// With `is_use` it is for one [use of a macro](super::uses) alone.
    pub(super) fn locator(&self, wrapper: &Wrapper, is_use: bool) -> std::result::Result<Locator, String> {
        wrapper.needs.iter().try_for_each(|need| match Share::needed(need) {
            Some(key) => self.check_borrowed(key),
            None => self.address_of(need).map(drop),
        })?;
        let library = if is_use { self.claim_code(&wrapper.locator)? } else { self.code()? };
        loader_error::set_aside();
        // SAFETY: the importer defines each locator with this signature, and the library is never closed.
        let locator = unsafe { library.get::<Locator>(wrapper.locator.as_str()) };
        locator.map(|locator| *locator).map_err(|_| "the compiled code of its glue lacks it".to_owned())
    }

    pub(in crate::c) fn compiled_function(
        &'static self,
        thread: &mut Thread,
        name: &str,
        wrapper: &Wrapper,
        is_use: bool,
    ) -> Result<Value> {
        let ty = self.ty(wrapper.ty)?;
        let in_library = wrapper.library_symbol.as_ref().and_then(|symbol| self.address_of(symbol).ok());
        let address = in_library.map_or_else(|| self.locator(wrapper, is_use).map(|locate| locate()), Ok);
        Ok(thread.c_function(name, address.map(|address| (address, ty)), wrapper.format))
    }
}

/// Loads the shared library whose file would hold `image`, for good.
pub fn load(image: &[u8], scope: libc::c_int) -> io::Result<ManuallyDrop<Library>> {
    load_with_path(image, scope).map(|(library, _)| library)
}

fn load_with_path(image: &[u8], scope: libc::c_int) -> io::Result<(ManuallyDrop<Library>, String)> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"glue".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, so nothing else owns it.
    let mut file = unsafe { File::from_raw_fd(descriptor) };
    file.write_all(image)?;
    let path = fresh_path(&file);
    loader_error::set_aside();
    // SAFETY: running the code's initializers is what the program asked for by importing it.
    let library = unsafe { Library::open(Some(&path), RTLD_LAZY | scope) };
    library.map(|library| (ManuallyDrop::new(library), path)).map_err(|error| {
        io::Error::other(
            std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string),
        )
    })
}

/// A path to `file` that has not been used before. The loader takes two libraries with one path for the same,
/// and descriptors are reused, so the path spells a serial number in steps that go nowhere.
fn fresh_path(file: &File) -> String {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    let serial = format!("{:b}", SERIAL.fetch_add(1, Ordering::Relaxed));
    format!("/proc/self/fd/{}{}", serial.replace('0', "/").replace('1', "./"), file.as_raw_fd())
}
