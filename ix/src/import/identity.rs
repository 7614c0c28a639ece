//! Makes a header that asks which compiler reads it get the answer that `cc` gives.
//!
//! clang says that it is clang and GCC 4.2. It cannot say otherwise throughout, because glibc's headers then use what
//! only GCC has. So it reads each header that is not the system's through a copy, in which the macros that identify a
//! compiler have other names of the same length, and those names get the definitions that `cc` has.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

use tempfile::TempDir;

use super::clang::Unit;
use super::inclusions::Inclusions;
use super::source::scratch_folder;
use super::watch::Watch;
use super::{compile, platform};

/// What the name of each macro that identifies a compiler starts with.
const PREFIXES: [&str; 4] = ["__GNUC_", "__clang_", "__llvm__", "__VERSION__"];
/// It replaces the second character of such a name.
const MARK: u8 = b'X';
/// glibc's test of the version, which would still look at clang's.
const PREREQUISITE: &str =
    "_XGNUC_PREREQ(major,minor)=((_XGNUC__<<16)+_XGNUC_MINOR__>=((major)<<16)+(minor))";

/// The copies that clang reads in place of headers.
#[derive(Default)]
pub struct Disguise {
    seen: HashSet<String>,
    /// An entry of clang's virtual file system for each copy.
    entries: Vec<String>,
    flags: Vec<String>,
    folder: Option<TempDir>,
    /// Whether a header may have got another answer than `cc` gives, so that `cc` has to confirm what it declares.
    pub is_doubtful: bool,
}

impl Disguise {
    /// None, for headers that ask but must be told the truth.
    pub fn dropped() -> Disguise {
        Disguise { is_doubtful: true, ..Disguise::default() }
    }

    /// What clang needs to read the copies.
    pub fn flags(&self) -> &[String] {
        &self.flags
    }

    /// Copies those headers of `unit` that ask and have no copy yet, and says whether there were any.
    pub fn extend(&mut self, unit: &Unit, watch: &mut Watch) -> io::Result<bool> {
        let mut files = Inclusions::collect(&unit.cursors()).files();
        files.retain(|file| !platform::is_system_header(Path::new(file)) && self.seen.insert(file.clone()));
        let copies: Vec<_> =
            files.iter().filter_map(|file| Some((file, self.renamed(unit, file)?))).collect();
        if copies.is_empty() {
            return Ok(false);
        }
        let folder = self.folder.take().map_or_else(scratch_folder, Ok)?;
        let folder = self.folder.insert(folder).path();
        let overlay = folder.join("overlay.yaml");
        if self.flags.is_empty() {
            // With no `cc`, clang is the only compiler that there is.
            let Some(macros) = compile::cc::predefined_macros(watch) else { return Ok(false) };
            self.flags = definitions(&macros);
            self.flags.extend(["-ivfsoverlay".to_owned(), overlay.display().to_string()]);
        }
        let quoted = |path: &str| format!("'{}'", path.replace('\'', "''"));
        for (file, text) in copies {
            let copy = folder.join(self.entries.len().to_string());
            fs::write(&copy, text)?;
            let (file, copy) = (quoted(file), quoted(&copy.display().to_string()));
            self.entries.push(format!("{{type: file, name: {file}, external-contents: {copy}}}"));
        }
        let roots = self.entries.join(", ");
        fs::write(overlay, format!("{{version: 0, use-external-names: false, roots: [{roots}]}}"))?;
        Ok(true)
    }

    /// The text of `file` with the other names, if it has any of them outside comments and strings.
    fn renamed(&mut self, unit: &Unit, file: &str) -> Option<Vec<u8>> {
        let mut text = fs::read(file).ok()?;
        let mut names = unit.identifiers(file, text.len());
        self.is_doubtful |= names.iter().any(|(_, name)| tests_for_feature(name));
        names.retain(|(offset, name)| {
            identifies_compiler(name) && text[*offset..].starts_with(name.as_bytes())
        });
        names.iter().for_each(|&(offset, _)| text[offset + 1] = MARK);
        (!names.is_empty()).then_some(text)
    }
}

/// Whether it is like `__has_builtin`, which only clang can answer for clang.
fn tests_for_feature(name: &str) -> bool {
    name.starts_with("__has_") && !name.starts_with("__has_include")
}

pub fn identifies_compiler(name: &str) -> bool {
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// The flags that define the other names, given the `#define` lines of `cc`.
fn definitions(macros: &str) -> Vec<String> {
    let macros = macros.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
    let macros = macros.filter(|(name, _)| identifies_compiler(name));
    let macros = macros.map(|(name, value)| format!("_{}{}={value}", char::from(MARK), &name[2..]));
    macros.chain([PREREQUISITE.to_owned()]).map(|definition| format!("-D{definition}")).collect()
}

/// What a header wrote for `name`, if that is one of the other names, which no header knows of.
pub fn original(name: &str) -> Option<String> {
    let rest = name.strip_prefix('_')?.strip_prefix(char::from(MARK))?;
    Some(format!("__{rest}")).filter(|name| identifies_compiler(name))
}
