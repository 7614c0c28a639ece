//! The prompt, the debugger and the other tools, used as a person uses them.

mod debugger;
mod help;
mod options;
mod prompt;
mod terminal;
mod transcripts;

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

const ESH: &str = env!("CARGO_BIN_EXE_esh");

/// A scratch folder with these files in it.
fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn esh(folder: &TempDir, arguments: &[&str]) -> Command {
    let mut command = Command::new(ESH);
    command.args(arguments).current_dir(folder).env_remove("NO_COLOR").env("ESH_HISTORY", "history");
    command.env("ESH_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command
}

/// The status, and all that was printed to either stream, for `input` on a pipe.
fn piped(mut command: Command, input: &str) -> (Option<i32>, String) {
    let (reader, writer) = std::io::pipe().unwrap();
    let mut child =
        command.stdin(Stdio::piped()).stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
    drop(command);
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let printed = std::io::read_to_string(reader).unwrap();
    (child.wait().unwrap().code(), printed)
}

/// Asserts that `text` has these parts, in order.
#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in its place in:\n{text}")).1
    });
}
