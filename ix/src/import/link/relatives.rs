//! Completes the libraries of a header that spans several: `fftw3.h` declares `libfftw3f` too, and `resolv.h`
//! adds `libresolv` to libc. Only libraries with related names are opened, since most headers declare
//! something that no library defines.

use std::collections::HashSet;
use std::path::Path;

use super::names::{self, Likeness};
use super::search::{Wanted, has_development_link};
use super::{Library, Linker};
use crate::import::platform;

type Symbols<'a> = HashSet<&'a [u8]>;

/// Libraries, each with those of the declared symbols that it defines.
struct Chosen<'a>(Vec<(Library, Symbols<'a>)>);

impl Chosen<'_> {
    fn lacks(&self, symbol: &[u8]) -> bool {
        !self.0.iter().any(|(_, defined)| defined.contains(symbol))
    }

    /// The libraries, other than libc and libm, that define any of `symbols`.
    fn defining(&self, symbols: &Symbols) -> impl Iterator<Item = &Library> {
        (self.0.iter())
            .filter(|(library, defined)| !library.is_standard() && !defined.is_disjoint(symbols))
            .map(|(library, _)| library)
    }
}

impl Linker<'_> {
    /// `libraries`, and their relatives that define more of what is `declared`.
    pub(super) fn with_relatives(&self, libraries: Vec<Library>, declared: &Wanted) -> Vec<Library> {
        let symbols: Symbols = declared.values().flatten().copied().collect();
        let with_definitions = |library: Library| {
            let defined: Symbols =
                library.definitions().into_iter().filter_map(|name| symbols.get(name).copied()).collect();
            (library, defined)
        };
        let mut chosen = Chosen(libraries.into_iter().map(with_definitions).collect());
        for (file, own) in declared {
            if !platform::is_installed_header(Path::new(file))
                || !own.iter().any(|symbol| chosen.lacks(symbol))
            {
                continue;
            }
            let relatives = self.installed_libraries(|soname, path| {
                let is_related = matches!(names::likeness(soname, file), Likeness::File | Likeness::Folder)
                    || chosen.defining(own).any(|library| names::extends(soname, &library.soname));
                is_related && has_development_link(soname, path)
            });
            for (relative, added) in relatives.into_iter().map(with_definitions) {
                // One that repeats what is there is a variant, and no addition.
                let is_variant = chosen.defining(&added).next().is_some();
                if !is_variant && added.intersection(own).any(|symbol| chosen.lacks(symbol)) {
                    chosen.0.push((relative, added));
                }
            }
        }
        chosen.0.into_iter().map(|(library, _)| library).collect()
    }
}
