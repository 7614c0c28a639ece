//! Has the compiler's preprocessor write some files out, so that what their macros define can be edited, and a header
//! without being touched. All other files are still included, and all macros are still defined.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, mem};

use esh_glue::cxx::LANGUAGE_FLAG;
use esh_glue::words;

use crate::Error;
use crate::import::compile::{cc, linkage};
use crate::import::cxx::compile::COMPILER;
use crate::import::source::{scratch_folder, unwritable};
use crate::import::template::shield;
use crate::job::Job;

const PUSH: &str = "push_macro";
const POP: &str = "pop_macro";

/// A file that the preprocessor is in.
#[derive(Default)]
struct Open {
    path: PathBuf,
    /// The line that includes it again, if it is not to be written out.
    directive: Option<String>,
    text: String,
    /// The lines where it saves or restores a macro, by their numbers. The preprocessor leaves them out.
    pragmas: HashMap<usize, String>,
}

impl Open {
    /// It is absent if the file is to be written out, and restores a macro in a way that would be lost.
    fn new(path: PathBuf, directive: Option<String>) -> Option<Self> {
        let bytes = if directive.is_none() { fs::read(&path).ok()? } else { Vec::new() };
        let mut pragmas = HashMap::new();
        for (number, line) in (1..).zip(String::from_utf8_lossy(&bytes).lines()) {
            let mut leading = words(line).filter(|word| !word.is_empty());
            let is_pragma = line.trim_start().starts_with('#') && leading.next() == Some("pragma");
            if is_pragma && leading.next().is_some_and(|word| [PUSH, POP].contains(&word)) {
                pragmas.insert(number, format!("{})\n", line.split_once(')')?.0));
            } else if line.contains("_Pragma") && line.contains(POP) {
                return None;
            }
        }
        Some(Self { path, directive, text: String::new(), pragmas })
    }

    /// One of its directives, which found `path`, as it must be written in another file.
    fn relocated(&self, directive: String, path: &str) -> String {
        let beside =
            directive.split('"').nth(1).zip(self.path.parent()).map(|(name, folder)| folder.join(name));
        let depends_on_place =
            directive.starts_with("#include_next") || beside.is_some_and(|own| own == Path::new(path));
        if depends_on_place { format!("#include \"{path}\"\n") } else { directive }
    }
}

/// `includes` with the content of `files` in it, which must hold all that include one of them. It is absent if the
/// preprocessor fails, or if that would not mean the same.
pub fn expand(job: &Job, includes: &str, files: &HashSet<String>) -> Result<Option<String>, Error> {
    let folder = scratch_folder().map_err(unwritable)?;
    let source = folder.path().join("includes.cpp");
    fs::write(&source, includes).map_err(unwritable)?;
    let flags = job.flags.iter().filter(|flag| *flag != LANGUAGE_FLAG);
    let mut command = Command::new(COMPILER);
    // Headers may test whether the code is optimized, and whether it is for a shared library.
    command.args(["-E", "-dD", "-dI", "-O1", "-fPIC", "-w"]).args(flags).arg(source);
    let Ok(output) = cc::run(&mut command) else { return Ok(None) };
    let files = files.iter().filter_map(|file| fs::canonicalize(file).ok()).collect();
    Ok(select(&output, &files))
}

/// The lines of the preprocessor's `output` that are of `files`, and an `#include` for each other file.
fn select(output: &[u8], files: &HashSet<PathBuf>) -> Option<String> {
    let (mut current, mut outer) = (Open::default(), Vec::new());
    let (mut macros, mut directive, mut next_number) = (HashSet::new(), String::new(), 0);
    for bytes in lines(output) {
        let line = str::from_utf8(bytes).map_or_else(|_| linkage::decoded(bytes).into(), Cow::from);
        let is_wanted = current.directive.is_none() && !outer.is_empty();
        let number = next_number;
        next_number += line.matches('\n').count();
        if let Some((place, number, path, flags)) = marker(&line) {
            next_number = number;
            if flags.contains('1') {
                let is_chosen = fs::canonicalize(&path).is_ok_and(|path| files.contains(&path));
                let again = current.relocated(mem::take(&mut directive), &path);
                let entered = Open::new(path.into(), Some(again).filter(|_| !is_chosen))?;
                outer.push(mem::replace(&mut current, entered));
            } else if flags.contains('2')
                && let Some(includer) = outer.pop()
            {
                let left = mem::replace(&mut current, includer);
                current.text += &left.directive.unwrap_or(left.text);
            }
            if !outer.is_empty() {
                current.text += &format!("{place}{}\n", if flags.contains('3') { " 3" } else { "" });
            }
        } else if line.starts_with("#include") || line.starts_with("#import") {
            directive = line.into_owned();
            current.text.push('\n');
        } else if let Some(pragma) = current.pragmas.get(&number) {
            // One that was obeyed leaves spaces, and perhaps an `#undef` for a part of its effect.
            current.text += if line.starts_with(' ') { pragma } else { "\n" };
        } else {
            let defined = line.strip_prefix("#define ");
            let has_escaped_raw_string = is_wanted && line.as_bytes() != bytes && line.contains("R\"");
            if has_escaped_raw_string || defined.is_some_and(|rest| rest.contains(POP)) {
                return None;
            }
            macros.extend(defined.and_then(|rest| words(rest).next()).map(str::to_owned));
            // What is left of a macro that mentions itself must not be expanded a second time.
            if is_wanted && !line.starts_with('#') && words(&line).any(|word| macros.contains(word)) {
                current.text += &shield(&line);
            } else if is_wanted {
                current.text += &line;
            }
        }
    }
    Some(current.text)
}

/// Of a line such as `# 12 "file" 1 3`: all before the flags, the number, the path, and the flags.
fn marker(line: &str) -> Option<(&str, usize, String, &str)> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    let (path, flags) = rest.rsplit_once('"')?;
    Some((
        &line[..line.len() - flags.len()],
        number.parse().ok()?,
        path.replace("\\\"", "\"").replace("\\\\", "\\"),
        flags,
    ))
}

/// The lines of preprocessed code with their ends, where a raw string is all in one.
fn lines(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (mut length, mut quote) = (0, None);
        while let Some(&byte) = rest.get(length) {
            let before = rest[..length].last().copied().unwrap_or(b' ');
            length += 1;
            match (byte, quote) {
                (b'\n', _) => break,
                (b'\\', Some(_)) => length += 1,
                (_, Some(own)) if byte == own => quote = None,
                (b'"', None) if before == b'R' => length += raw_length(&rest[length..]).unwrap_or(0),
                // A quote may also be between the digits of a number.
                (b'"' | b'\'', None) if byte == b'"' || !before.is_ascii_hexdigit() => quote = Some(byte),
                _ => {}
            }
        }
        rest.split_off(..length.min(rest.len())).filter(|line| !line.is_empty())
    })
}

/// How much of a raw string is in `text`, which follows its first quote.
fn raw_length(text: &[u8]) -> Option<usize> {
    let opening = text.iter().take_while(|byte| !b" \"\n".contains(byte)).position(|&byte| byte == b'(')?;
    let ending = [b")", &text[..opening], b"\""].concat();
    Some(text.windows(ending.len()).position(|window| window == ending)? + ending.len())
}
