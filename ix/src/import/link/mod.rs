//! Decides which libraries a glue loads. Libraries are only read here, never loaded, so none of their code
//! runs. This file resolves the ones that were asked for, as the linker would.

mod library;
mod search;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use self::library::Library;
use super::platform;
use super::watch::Watch;
use crate::Error;
use crate::job::is_library_file_name;

/// Linker scripts that name each other are refused beyond this depth.
const SCRIPT_DEPTH: usize = 8;
const ARCHIVE_MAGIC: &[u8] = b"!<arch>\n";

pub struct Linker<'a> {
    /// Those given with `-L`, and those in `LIBRARY_PATH`.
    folders: Vec<PathBuf>,
    /// The path of each soname in the loader's cache.
    installed: BTreeMap<String, PathBuf>,
    watch: &'a mut Watch,
}

impl<'a> Linker<'a> {
    pub fn new(folders: &[String], watch: &'a mut Watch) -> Linker<'a> {
        let variable = env::var_os("LIBRARY_PATH").unwrap_or_default();
        // An empty or relative entry would reach into the current folder.
        let from_variable = env::split_paths(&variable).filter(|folder| folder.is_absolute());
        watch.add(platform::LOADER_CACHE);
        let folders = folders.iter().map(PathBuf::from).chain(from_variable).collect();
        Linker { folders, installed: loader_cache(), watch }
    }

    /// What to load for `links`, in their order.
    pub fn link(&mut self, links: &[String]) -> Result<Vec<String>, Error> {
        let mut libraries = Vec::new();
        for link in links {
            libraries.extend(self.resolve(link, 0)?);
        }
        Ok(load_names(libraries.iter()))
    }

    /// The shared libraries that a name, a file name or an absolute path stands for.
    fn resolve(&mut self, link: &str, depth: usize) -> Result<Vec<Library>, Error> {
        let path = self.locate(link).ok_or_else(|| Error::MissingLibrary(link.to_owned()))?;
        let unusable =
            |reason: &str| Error::UnusableLibrary { path: path.display().to_string(), reason: reason.into() };
        if let Some(mut library) = Library::open(&path) {
            let is_asked_by_path = depth == 0 && link.starts_with('/');
            if is_asked_by_path
                || !self.installed.contains_key(&library.soname)
                || !is_in_system_folder(&path)
            {
                library.load_name = path.display().to_string();
            }
            return Ok(vec![library]);
        }

        let bytes = fs::read(&path).map_err(|error| unusable(&error.to_string()))?;
        match bytes.strip_prefix(ARCHIVE_MAGIC) {
            // What was in libpthread, libdl and librt is now in libc, and their archives are empty.
            Some([]) => return Ok(Vec::new()),
            Some(_) => return Err(unusable("it is a static library, and only a shared one can be loaded")),
            None => {}
        }
        let members = script_members(&String::from_utf8_lossy(&bytes));
        if members.is_empty() || depth == SCRIPT_DEPTH {
            return Err(unusable("it is neither a shared library for this machine nor a linker script"));
        }
        let mut libraries = Vec::new();
        for member in members.iter().filter(|member| !member.ends_with(".a")) {
            let beside = path.with_file_name(member);
            let link = match member.strip_prefix("-l") {
                Some(name) => name.to_owned(),
                None if beside.is_file() => beside.display().to_string(),
                None => format!(":{member}"),
            };
            libraries.extend(self.resolve(&link, depth + 1)?);
        }
        Ok(libraries)
    }

    fn locate(&mut self, link: &str) -> Option<PathBuf> {
        let file_names = match link.strip_prefix(':') {
            Some(file_name) => vec![file_name.to_owned()],
            None if link.starts_with('/') || is_library_file_name(link) => vec![link.to_owned()],
            None => vec![format!("lib{link}.so"), format!("lib{link}.a")],
        };
        let folders =
            || self.folders.iter().map(PathBuf::as_path).chain(platform::LIBRARY_FOLDERS.map(Path::new));
        (file_names.iter().flat_map(|file_name| folders().map(move |folder| folder.join(file_name))))
            .chain(self.installed.get(&file_names[0]).cloned())
            .inspect(|path| self.watch.add(path))
            .find(|path| path.is_file())
    }
}

/// What to hand to `dlopen`, without repeats and without libc.
fn load_names<'a>(libraries: impl Iterator<Item = &'a Library>) -> Vec<String> {
    let mut names = Vec::new();
    for library in libraries {
        if library.soname != platform::LIBC && !names.contains(&library.load_name) {
            names.push(library.load_name.clone());
        }
    }
    names
}

fn is_in_system_folder(path: &Path) -> bool {
    platform::LIBRARY_FOLDERS.iter().any(|folder| path.parent() == Some(Path::new(folder)))
}

/// Reads lines such as `libz.so.1 (libc6,x86-64) => /lib/libz.so.1`. The first for a name is the loader's
/// choice. Without `ldconfig` the cache counts as empty.
fn loader_cache() -> BTreeMap<String, PathBuf> {
    let listing = Command::new(platform::LDCONFIG).arg("-p").output().map(|output| output.stdout);
    let entry = |line: &str| {
        let (description, path) = line.trim().split_once(" => ")?;
        let (name, marks) = description.split_once(' ')?;
        marks.contains(platform::LDCONFIG_MARK).then(|| (name.to_owned(), PathBuf::from(path)))
    };
    String::from_utf8_lossy(&listing.unwrap_or_default()).lines().rev().filter_map(entry).collect()
}

/// The files and `-l` options directly inside a script's `INPUT` and `GROUP` commands. Those marked
/// `AS_NEEDED` are left to the loader.
fn script_members(script: &str) -> Vec<String> {
    let mut pieces = script.split("/*");
    let mut uncommented = pieces.next().unwrap_or_default().to_owned();
    uncommented.extend(pieces.filter_map(|piece| Some(piece.split_once("*/")?.1)));
    let spaced = uncommented.replace('(', " ( ").replace(')', " ) ").replace(',', " ");
    let (mut open_commands, mut members, mut previous) = (Vec::new(), Vec::new(), "");
    for word in spaced.split_whitespace() {
        match (word, open_commands.as_slice()) {
            ("(", _) => open_commands.push(previous),
            (")", _) => _ = open_commands.pop(),
            ("AS_NEEDED", _) => {}
            (_, ["INPUT" | "GROUP"]) => members.push(word.trim_matches('"').to_owned()),
            _ => {}
        }
        previous = word;
    }
    members
}
