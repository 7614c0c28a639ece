//! Which file includes which: what belongs to the requested headers, and where a new file would change the
//! meaning of an `#include`.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use clang_sys::CXCursor_InclusionDirective;

use super::clang::{Cursor, Location};
use super::watch::Watch;
use super::{platform, source};
use crate::job::{INCLUDE_OPTIONS, Job};

struct Inclusion {
    location: Location,
    /// What stands between the delimiters.
    name: String,
    included: String,
}

/// Every `#include` that was reached, including those that a guard made idle.
pub struct Inclusions(Vec<Inclusion>);

impl Inclusions {
    pub fn collect(cursors: &[Cursor]) -> Inclusions {
        let directives = cursors.iter().filter(|cursor| cursor.kind() == CXCursor_InclusionDirective);
        let inclusions = directives.map(|directive| Inclusion {
            // `-imacros` includes its file from nowhere.
            location: directive.location().unwrap_or(Location {
                file: source::PATH.into(),
                line: 0,
                column: 0,
            }),
            name: directive.name(),
            included: directive.included_file(),
        });
        Inclusions(inclusions.collect())
    }

    /// Every file that was read, in order of name.
    pub fn files(&self) -> BTreeSet<String> {
        self.0.iter().map(|inclusion| inclusion.included.clone()).collect()
    }

    /// The job's own headers and all that they include.
    pub fn own_files(&self, job: &Job) -> HashSet<String> {
        self.reached_from(|line| line > job.earlier.len())
    }

    /// The same for the earlier sources that have been imported themselves.
    pub fn imported_files(&self, job: &Job) -> HashSet<String> {
        self.reached_from(|line| (job.forced_includes + 1..=job.earlier.len()).contains(&line))
    }

    /// The files that some lines of the generated file lead to.
    fn reached_from(&self, is_chosen: impl Fn(usize) -> bool) -> HashSet<String> {
        let is_root = |at: &Location| source::is_generated(at) && is_chosen(at.line as usize);
        let mut pending: Vec<_> = self.0.iter().filter(|inclusion| is_root(&inclusion.location)).collect();
        let mut files = HashSet::new();
        while let Some(Inclusion { included, .. }) = pending.pop() {
            if files.insert(included.clone()) {
                pending.extend(self.0.iter().filter(|inclusion| inclusion.location.file == *included));
            }
        }
        files
    }

    /// The files that include one of these `names`.
    pub fn includers(&self, names: &[&str]) -> HashSet<String> {
        let matching = self.0.iter().filter(|inclusion| names.contains(&inclusion.name.as_str()));
        matching.map(|inclusion| inclusion.location.file.clone()).collect()
    }

    /// `files`, and all that lead to one of them.
    pub fn with_includers(&self, mut files: HashSet<String>) -> HashSet<String> {
        let mut pending: Vec<_> = files.iter().cloned().collect();
        while let Some(file) = pending.pop() {
            let includers = self.0.iter().filter(|inclusion| inclusion.included == file);
            let includers = includers.map(|inclusion| inclusion.location.file.clone());
            pending.extend(includers.filter(|includer| files.insert(includer.clone())));
        }
        files
    }

    /// The files that the job names itself.
    pub fn named_files(&self) -> HashSet<String> {
        let named = self.0.iter().filter(|inclusion| source::is_generated(&inclusion.location));
        named.map(|inclusion| inclusion.included.clone()).collect()
    }

    /// Watches each file that was read, and each place where a name that was looked up could be found.
    pub fn watch(&self, job: &Job, watch: &mut Watch) {
        let mut lookups: BTreeSet<(&str, String)> = self
            .0
            .iter()
            .map(|inclusion| (inclusion.location.file.as_str(), inclusion.name.clone()))
            .collect();
        let files = self.files();
        for file in &files {
            watch.add(file);
            lookups.extend(tested_headers(file).into_iter().map(|name| (file.as_str(), name)));
        }
        let folders = search_path(job);
        for (includer, name) in lookups {
            let beside = Path::new(includer).parent().filter(|_| includer != source::PATH);
            for folder in folders.iter().map(PathBuf::as_path).chain(beside) {
                watch.add(folder.join(&name));
            }
        }
    }
}

/// The folders in which clang looks for headers, apart from its own.
fn search_path(job: &Job) -> Vec<PathBuf> {
    let given = job.flags.windows(2).filter(|pair| INCLUDE_OPTIONS.contains(&pair[0].as_str()));
    let variables: Vec<_> =
        ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"].into_iter().filter_map(env::var_os).collect();
    (given.map(|pair| PathBuf::from(&pair[1])))
        .chain(variables.iter().flat_map(env::split_paths))
        .chain(platform::INCLUDE_FOLDERS.map(PathBuf::from))
        .collect()
}

/// The names that a file tests with `__has_include`, of which libclang keeps no record.
fn tested_headers(file: &str) -> Vec<String> {
    let bytes = fs::read(file).unwrap_or_default();
    let name = |rest: &str| {
        let rest = rest.trim_start_matches("_next").trim_start().strip_prefix('(')?.trim_start();
        Some(rest.strip_prefix(['<', '"'])?.split_once(['>', '"'])?.0.to_owned())
    };
    String::from_utf8_lossy(&bytes).split("__has_include").skip(1).filter_map(name).collect()
}
