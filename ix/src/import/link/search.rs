//! Finds a header's libraries when none is named: for each file, the library that defines most of what the
//! file declares. Only libraries of the loader's cache and of pkg-config's packages are considered.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use esh_glue::{Contents, Entity};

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
type Wanted<'a> = BTreeMap<&'a str, HashSet<&'a [u8]>>;

impl Linker<'_> {
    /// What to load for `contents`. `suggested` are the links of the packages that provided its headers.
    pub fn search(&mut self, contents: &Contents, suggested: &[String]) -> Vec<String> {
        let mut wanted = wanted(contents);
        let links = [platform::LIBC, platform::LIBM].into_iter().chain(suggested.iter().map(String::as_str));
        let likely = links.flat_map(|link| self.resolve(link, 0).unwrap_or_default()).collect();
        let mut chosen = choose(likely, &mut wanted, |_| 1);

        // A header is installed together with its library's development link, so those come first.
        let sonames = self.installed.iter().filter(|(name, _)| !name.ends_with(".so"));
        let (linkable, others): (Vec<_>, Vec<_>) = sonames.partition(|(_, path)| has_development_link(path));
        let unversioned = self.installed.iter().filter(|(name, _)| name.ends_with(".so"));
        for tier in [linkable.into_iter().chain(unversioned).collect(), others] {
            if !wanted.is_empty() {
                let mut candidates: Vec<_> =
                    tier.iter().filter_map(|(_, path)| Library::open(path)).collect();
                candidates.sort_by_key(|library| (library.soname.len(), Reverse(library.soname.clone())));
                candidates.dedup_by(|one, other| one.soname == other.soname);
                let least = |file: &str| {
                    if platform::is_installed_header(Path::new(file)) { 1 } else { MATCHES_OUTSIDE_SYSTEM }
                };
                chosen.extend(choose(candidates, &mut wanted, least));
            }
        }
        chosen.iter().for_each(|library| self.watch.add(&library.path));
        load_names(dependents_first(chosen).iter())
    }
}

fn wanted(contents: &Contents) -> Wanted<'_> {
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
/// nearly best, one that serves a larger file wins, and otherwise the earliest.
fn choose(
    candidates: Vec<Library>,
    wanted: &mut Wanted,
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
            winners.extend(nearly_best.min_by_key(|position| !winners.contains(position)));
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

/// Whether `libz.so` lies beside `libz.so.1`.
fn has_development_link(path: &Path) -> bool {
    let stem = path.to_str().and_then(|path| path.rsplit_once(".so."));
    stem.is_some_and(|(stem, _)| Path::new(&format!("{stem}.so")).exists())
}
