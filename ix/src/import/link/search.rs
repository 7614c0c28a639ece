//! Finds a header's libraries when none is named: for each file, the library that defines most of what the
//! file declares. Only installed libraries are considered, and those in folders that were asked for.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use esh_glue::{Contents, Entity};

use super::names;
use super::{Library, Linker, load_names};
use crate::import::platform;

/// A library must define one in this many of a file's symbols. Files also declare what only some builds
/// provide, and glibc's `math.h` declares an unexported twin of every function.
const SHARE: usize = 4;

/// A library that lacks no more than one in this many of the best one's matches is as good.
const SLACK: usize = 16;

/// For a header that is not installed, fewer matches than this may be chance: `init`, `add`, `version`.
const MATCHES_OUTSIDE_SYSTEM: usize = 4;

/// The symbols that each file declares, for the files that have no library yet.
pub type Wanted<'a> = BTreeMap<&'a str, HashSet<&'a [u8]>>;

impl Linker<'_> {
    /// What to load for the `declared` symbols. `suggested` are the links of earlier includes, and of the packages that
    /// provided the `headers`.
    pub fn search(&mut self, declared: Wanted, headers: &[String], suggested: &[String]) -> Vec<String> {
        let mut wanted = declared.clone();
        let links = [platform::LIBC, platform::LIBM].into_iter().chain(suggested.iter().map(String::as_str));
        let mut likely: Vec<_> = links.flat_map(|link| self.resolve(link, 0).unwrap_or_default()).collect();
        likely.extend(self.libraries_in(self.folders.clone()));
        let mut chosen = choose(likely, &mut wanted, headers, |_| 1);

        // A header is installed together with its library's development link, so those come first.
        for has_link in [true, false] {
            if !wanted.is_empty() {
                let mut candidates =
                    self.installed_libraries(|soname, path| has_development_link(soname, path) == has_link);
                // `make install` leaves a library here, and often does not tell the loader.
                let local = platform::LIBRARY_FOLDERS
                    .iter()
                    .filter(|folder| has_link && folder.starts_with("/usr/local"));
                candidates.extend(self.libraries_in(local.map(PathBuf::from).collect()));
                let least = |file: &str| {
                    if platform::is_installed_header(Path::new(file)) { 1 } else { MATCHES_OUTSIDE_SYSTEM }
                };
                chosen.extend(choose(candidates, &mut wanted, headers, least));
            }
        }
        let chosen = self.with_relatives(chosen, &declared);
        chosen.iter().for_each(|library| self.watch.add(&library.path));
        load_names(dependents_first(chosen).iter())
    }

    /// Those of the loader's cache that pass a test of their name and path: the plainest name first, and of
    /// equally plain ones the latest version.
    pub(super) fn installed_libraries(&self, passes: impl Fn(&str, &Path) -> bool) -> Vec<Library> {
        let paths = self.installed.iter().filter(|(name, path)| passes(name, path));
        let mut libraries: Vec<_> = paths.filter_map(|(_, path)| Library::open(path)).collect();
        libraries.sort_by_key(|library| (library.soname.len(), Reverse(library.soname.clone())));
        libraries.dedup_by(|one, other| one.soname == other.soname);
        libraries
    }

    /// All that `-l` could name in `folders`.
    fn libraries_in(&mut self, folders: Vec<PathBuf>) -> Vec<Library> {
        let mut libraries = Vec::new();
        for folder in folders {
            self.watch.add(&folder);
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let names: BTreeSet<_> =
                entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
            for name in names.into_iter().filter(|name| name.starts_with("lib") && name.ends_with(".so")) {
                libraries.extend(self.resolve(&name, 0).unwrap_or_default());
            }
        }
        libraries
    }
}

/// The symbols that the functions and variables of C are linked by.
pub fn wanted(contents: &Contents) -> Wanted<'_> {
    let mut wanted = Wanted::new();
    for declaration in &contents.declarations {
        if let Entity::Function { symbol, .. } | Entity::Variable { symbol, .. } = &declaration.entity
            && let Some((file, _)) = declaration.origin
        {
            wanted.entry(&contents.files[file as usize]).or_default().insert(symbol.as_bytes());
        }
    }
    wanted
}

/// The candidates that serve some file best. Those files leave `wanted`.
///
/// Variants and siblings of a library define nearly the same symbols, and must not be mixed. So among the
/// nearly best, one that serves a larger file wins, then one named like the file's path, and otherwise the
/// earliest.
fn choose(
    candidates: Vec<Library>,
    wanted: &mut Wanted,
    headers: &[String],
    least_matches: impl Fn(&str) -> usize,
) -> Vec<Library> {
    let symbols: HashSet<&[u8]> = wanted.values().flatten().copied().collect();
    let definitions: Vec<HashSet<_>> = (candidates.iter())
        .map(|library| library.definitions().into_iter().filter(|name| symbols.contains(name)).collect())
        .collect();
    let mut files: Vec<&str> = wanted.keys().copied().collect();
    files.sort_by_key(|file| Reverse(wanted[file].len()));

    let mut winners = BTreeSet::new();
    for file in files {
        let declared = &wanted[file];
        let matches: Vec<_> =
            definitions.iter().map(|defined| declared.intersection(defined).count()).collect();
        let most = matches.iter().copied().max().unwrap_or(0);
        if most * SHARE >= declared.len() && most >= least_matches(file) {
            let nearly_best = (0..matches.len()).filter(|&position| matches[position] >= most - most / SLACK);
            // A header's name counts too, as it may be a link to the file: `ncursesw/curses.h` is.
            let rank = |position: &usize| {
                let paths = headers.iter().map(String::as_str).chain([file]);
                let likeness = paths.map(|path| names::likeness(&candidates[*position].soname, path)).max();
                Reverse((winners.contains(position), likeness))
            };
            winners.extend(nearly_best.min_by_key(rank));
            wanted.remove(file);
        }
    }
    (candidates.into_iter().enumerate())
        .filter_map(|(position, library)| winners.contains(&position).then_some(library))
        .collect()
}

/// Puts each library before those that it needs, as on a linker's command line. Motif depends on this: it
/// replaces symbols of Xt.
fn dependents_first(mut libraries: Vec<Library>) -> Vec<Library> {
    let mut ordered = Vec::new();
    while !libraries.is_empty() {
        let is_needed =
            |library: &Library| libraries.iter().any(|other| other.needed.contains(&library.soname));
        let next = libraries.iter().position(|library| !is_needed(library)).unwrap_or(0);
        ordered.push(libraries.remove(next));
    }
    ordered
}

/// Whether the linker would reach this library by a name such as `libz.so`, which may also be a script. Other
/// versions may be installed beside the one that the headers describe.
pub fn has_development_link(soname: &str, path: &Path) -> bool {
    let leads_here = |link: PathBuf| {
        link.exists() && (!link.is_symlink() || link.canonicalize().ok() == path.canonicalize().ok())
    };
    names::development_names(soname).into_iter().any(|name| leads_here(path.with_file_name(name)))
}
