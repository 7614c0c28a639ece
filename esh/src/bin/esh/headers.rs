//! The system's headers, as files: which there are, which declares a name, and what a comment in one says.

use std::path::{Path, PathBuf};
use std::{env, fs};

use memchr::memmem;

const FOLDERS: [&str; 3] = ["/usr/local/include", "/usr/include", "/usr/include/x86_64-linux-gnu"];
/// The folders that hold no C library's interface, or nothing that a program includes itself.
const SKIPPED: [&str; 7] = ["bits", "c++", "boost", "clang", "llvm", "asm", "x86_64-linux-gnu"];
/// How many folders deep a declaration is sought.
const MAX_DEPTH: usize = 2;

/// Where `#include <...>` looks.
pub fn include_path() -> Vec<PathBuf> {
    let named = ["CPATH", "C_INCLUDE_PATH"].into_iter().filter_map(env::var_os);
    named.flat_map(|list| Vec::from_iter(env::split_paths(&list))).chain(FOLDERS.map(PathBuf::from)).collect()
}

/// The names in `folder`, in order, with a slash after that of a folder.
pub fn entries(folder: &Path) -> Vec<String> {
    let name = |entry: fs::DirEntry| {
        Some(entry.file_name().into_string().ok()? + if entry.path().is_dir() { "/" } else { "" })
    };
    let mut names: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().filter_map(name).collect();
    names.sort();
    names
}

/// The header to include for `name`, if one seems to declare it. Those nearest the top of the path are read first.
pub fn declaring(name: &str) -> Option<String> {
    if name.len() < 4 || !name.bytes().all(is_in_word) {
        return None;
    }
    let mut folders: Vec<_> = include_path().into_iter().map(|root| (root, String::new())).collect();
    for _ in 0..=MAX_DEPTH {
        for (root, prefix) in std::mem::take(&mut folders) {
            for entry in entries(&root.join(&prefix)) {
                let header = format!("{prefix}{entry}");
                if entry.ends_with('/') && !SKIPPED.iter().any(|skipped| entry.starts_with(skipped)) {
                    folders.push((root.clone(), header));
                } else if entry.ends_with(".h")
                    && fs::read(root.join(&header)).is_ok_and(|text| declares(&text, name))
                {
                    return Some(public_name(&root, &header));
                }
            }
        }
    }
    None
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether a line defines `name` as a macro, or declares it as a function or an enumerator.
fn declares(text: &[u8], name: &str) -> bool {
    memmem::find_iter(text, name).any(|start| {
        let before = text[..start].rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let after = &text[start + name.len()..];
        if before.last().into_iter().chain(after.first()).copied().any(is_in_word) {
            return false;
        }
        let (after, is_indented) =
            (after.trim_ascii_start(), before.first().is_some_and(u8::is_ascii_whitespace));
        // A macro that only gives the name a prefix stands in some header of options.
        let is_renaming =
            after.split(|&byte| !is_in_word(byte)).next().is_some_and(|word| word.ends_with(name.as_bytes()));
        let is_macro = before.starts_with(b"#") && before[1..].trim_ascii() == b"define" && !is_renaming;
        let is_function = (after.starts_with(b"(") || after.starts_with(b"OF(("))
            && !is_indented
            && before.iter().all(|&byte| is_in_word(byte) || b" \t*()".contains(&byte));
        let is_enumerator = before.trim_ascii().is_empty()
            && !name.contains(char::is_lowercase)
            && (after.starts_with(b",") || after.starts_with(b"="));
        is_macro || is_function || is_enumerator
    })
}

/// A library with many headers has one for programs to include, named after its folder. A folder that has a version
/// in its name is put on the path by its package.
fn public_name(root: &Path, header: &str) -> String {
    let folder = header.rsplit_once('/').map_or("", |(folder, _)| folder);
    let library = folder.rsplit('/').next().unwrap_or(folder);
    let umbrellas = [format!("{folder}/{library}.h"), format!("{folder}.h")];
    let umbrella = umbrellas.iter().find(|umbrella| !folder.is_empty() && root.join(umbrella).is_file());
    let name = umbrella.map_or(header, String::as_str);
    name.split_once('/').filter(|(first, _)| first.contains('.')).map_or(name, |(_, rest)| rest).to_owned()
}

/// The ordinary comment that touches the declaration on `line` of `file`: after it on its line, above it, or below it.
pub fn comment_at(file: &str, line: usize) -> Option<String> {
    let bytes = fs::read(file).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let written: Vec<&str> = text.lines().collect();
    let own = Some(line.checked_sub(1)?).filter(|&own| own < lines.len())?;
    let starting = |first: usize| {
        let last = (first..lines.len()).find(|&last| lines[last].contains("*/"))?;
        Some(written[first..=last].join("\n").split_once("/*")?.1.split_once("*/")?.0.to_owned())
    };
    let above = || {
        let first = lines[..own]
            .iter()
            .rposition(|line| line.contains("/*"))
            .filter(|_| lines[own - 1].ends_with("*/"))?;
        lines[first].starts_with("/*").then(|| starting(first))?
    };
    let below = || {
        let last =
            (own..lines.len()).find(|&last| lines[last].ends_with(';') || lines[own].starts_with('#'))?;
        let comment = starting(last + 1).filter(|_| lines[last + 1].starts_with("/*"))?;
        // One that touches another declaration as well is about that.
        lines
            .get(last + 1 + comment.split('\n').count())
            .is_none_or(|next| next.is_empty())
            .then_some(comment)
    };
    let comment = lines[own].contains("/*").then(|| starting(own)).flatten().or_else(above).or_else(below)?;
    let bare: Vec<_> = comment
        .lines()
        .map(|line| line.trim_start().strip_prefix('*').map_or(line, |rest| rest.trim_start_matches('*')))
        .collect();
    let indents = bare
        .iter()
        .skip(1)
        .filter(|line| !line.trim().is_empty())
        .map(|line| line.len() - line.trim_ascii_start().len());
    let margin = indents.min().unwrap_or(0);
    let lines = bare.iter().map(|line| &line[margin.min(line.len() - line.trim_ascii_start().len())..]);
    Some(lines.collect::<Vec<_>>().join("\n").trim().to_owned())
}
