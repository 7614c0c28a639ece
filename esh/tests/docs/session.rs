//! One reader's way through a page: a folder, perhaps a display, and what the last block printed.

use std::error::Error;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, iter};

use esh_front::{Reader, Source};
use tempfile::TempDir;

use crate::page::Block;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub struct Session {
    /// It holds the folder that the blocks run in, and the files that they must not see.
    scratch: TempDir,
    display: Option<Display>,
    /// The last Scheme script, with those that it continued, and all of its standard output.
    script: String,
    script_output: String,
    printed: Option<String>,
}

impl Session {
    pub fn new(needs_display: bool) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        fs::create_dir(scratch.path().join("work"))?;
        let copy = Command::new("cp")
            .arg("-R")
            .arg(crate::root().join("examples"))
            .arg(scratch.path().join("work"))
            .status()?;
        assert!(copy.success());
        let display = needs_display.then(Display::start).transpose()?;
        Ok(Self { scratch, display, script: String::new(), script_output: String::new(), printed: None })
    }

    pub fn take(&mut self, block: &Block, later: &[Block]) -> Result<()> {
        let mut words: Vec<_> = block.info.split([' ', ',']).filter(|word| !word.is_empty()).collect();
        let fails = words.pop_if(|last| *last == "fails").is_some();
        match words[..] {
            [_, file] if let Some(name) = file.strip_prefix("file=") => self.save(name, &block.text, later),
            ["scheme"] => {
                (self.script, self.script_output) = Default::default();
                self.run_scheme(&block.text, fails)
            }
            ["scheme", "continued"] => self.run_scheme(&block.text, fails),
            ["sh"] => self.run(&["sh", "-ec", &block.text], fails).map(drop),
            ["sh", "manual"] => self.run(&["sh", "-nc", &block.text], false).map(drop),
            ["text", "output"] => match self.printed.take() {
                Some(printed) if matches(block.text.trim_end(), printed.trim_end()) => Ok(()),
                printed => Err(format!("the block before printed:\n{}", printed.unwrap_or_default()).into()),
            },
            ["text"] | ["rust", ..] | ["toml"] => Ok(()),
            _ => Err(format!("nothing runs a block that is marked {:?}", block.info).into()),
        }
    }

    fn save(&self, name: &str, text: &str, later: &[Block]) -> Result<()> {
        let path = self.scratch.path().join("work").join(name);
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        if !later.iter().any(|block| block.text.contains(&*stem)) {
            return Err(format!("no later block uses {name}").into());
        }
        fs::create_dir_all(path.parent().unwrap())?;
        Ok(fs::write(&path, text)?)
    }

    fn run_scheme(&mut self, text: &str, fails: bool) -> Result<()> {
        let script = format!("{}{}", self.script, with_expectations(text)?);
        fs::write(self.scratch.path().join("work/example.scm"), &script)?;
        let output = self.run(&["esh", "example.scm"], fails)?;
        let earlier_lines = self.script_output.matches('\n').count();
        self.printed = self.printed.take().map(|all| match all.strip_prefix(&self.script_output) {
            Some(own) => own.to_owned(),
            None => all.split_inclusive('\n').skip(earlier_lines).collect(),
        });
        if !fails {
            (self.script, self.script_output) = (script, output);
        }
        Ok(())
    }

    /// Gives the standard output. That goes to a file, so that a process left running cannot hold the test up.
    fn run(&mut self, words: &[&str], fails: bool) -> Result<String> {
        let programs = Path::new(env!("CARGO_BIN_EXE_esh")).parent().unwrap().to_owned();
        let path = env::join_paths(iter::once(programs).chain(env::split_paths(&env::var("PATH")?)))?;
        let [output, errors] = ["output", "errors"].map(|name| self.scratch.path().join(name));
        let status = Command::new("timeout")
            .args(["-k1", "120"])
            .args(words)
            .current_dir(self.scratch.path().join("work"))
            .env("PATH", path)
            .env("ESH_PATH", Path::new(env!("CARGO_MANIFEST_DIR")).join("tests"))
            .env("ESH_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"))
            .env("DISPLAY", self.display.as_ref().map_or("", |display| &display.name))
            .env("no_proxy", "127.0.0.1")
            .stdin(Stdio::null())
            .stdout(File::create(&output)?)
            .stderr(File::create(&errors)?)
            .status()?;
        let output = fs::read_to_string(output)?;
        let printed = self.printed.insert(output.clone() + &fs::read_to_string(errors)?);
        let is_as_expected = status.success() != fails && !matches!(status.code(), Some(124 | 127) | None);
        if is_as_expected { Ok(output) } else { Err(format!("{status}\n{printed}").into()) }
    }
}

/// Wraps each form that is followed by `; => TEXT` in a check, and leaves every line where it was.
fn with_expectations(text: &str) -> Result<String> {
    const MARK: &str = "; => ";
    let (mut result, mut done, mut count) = (String::new(), 0, 0);
    let forms = if text.contains(MARK) {
        Reader::new(Source::new("block", None, text)).remaining_forms()?
    } else {
        Vec::new()
    };
    for span in forms.iter().filter_map(|form| form.span()) {
        let (start, end) = (span.start as usize, span.end as usize);
        if let Some(rest) = text[end..].trim_start().trim_start_matches(';').strip_prefix(&MARK[1..]) {
            let (wanted, form) = (rest.lines().next().unwrap_or_default().trim_end(), &text[start..end]);
            result += &format!("{}(import (docs expect)) (%expect {wanted:?} {form})", &text[done..start]);
            (done, count) = (end, count + 1);
        }
    }
    if count != text.matches(MARK).count() {
        return Err(format!("only a top-level form can be followed by `{MARK}`").into());
    }
    Ok(result + &text[done..])
}

fn matches(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once("...") else { return pattern == text };
    text.strip_prefix(head).is_some_and(|text| {
        (0..=text.len()).filter_map(|start| text.get(start..)).any(|tail| matches(rest, tail))
    })
}

/// An X server of the session's own.
struct Display {
    server: Child,
    name: String,
}

impl Display {
    fn start() -> Result<Self> {
        let options = ["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "640x480x24"];
        let mut server =
            Command::new("Xvfb").args(options).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let number =
            BufReader::new(server.stdout.take().unwrap()).lines().next().ok_or("Xvfb did not start")??;
        Ok(Self { server, name: format!(":{number}") })
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        // SAFETY: the process is this one's child and has not been waited for. Unlike `kill`, this lets it tidy up.
        unsafe { libc::kill(self.server.id() as libc::pid_t, libc::SIGTERM) };
        self.server.wait().unwrap();
    }
}
