//! The session's ways in and out. Unless there is an editor, all goes through C's streams, so that it keeps its
//! order with what the program reads and writes.

use std::io::{self, IsTerminal};
use std::{env, mem};

use esh_front::{ErrorKind, Reader, Source};
use esh_runtime::object::Text;
use esh_runtime::primitives::port::{forget_end_of_input, write_to_standard_error, write_to_standard_output};
use esh_runtime::threads::blocking;
use esh_runtime::tools::take_interrupt;
use esh_runtime::{Primitive, Result, Thread};

use super::Scope;
use super::editor::Editor;

/// The width of a terminal that does not tell its own.
const USUAL_WIDTH: usize = 80;

pub enum Input {
    Editor(Box<Editor>),
    /// A pipe, a file, or a terminal that cannot move its cursor.
    Plain {
        shows_prompts: bool,
        is_broken: bool,
    },
}

pub enum Line {
    /// Lines, up to the first that leaves no form open.
    Text(String),
    /// Ctrl-C.
    Cancelled,
    End,
}

/// Whether more lines could make `text` whole. A command's operand is read as Scheme too.
pub fn is_incomplete(text: &str) -> bool {
    let forms =
        Reader::new(Source::new("", None, text.trim_start().trim_start_matches(','))).remaining_forms();
    forms.is_err_and(|error| error.kind == ErrorKind::Incomplete)
}

impl Input {
    pub fn new(is_interactive: bool) -> Self {
        let is_capable = !env::var("TERM").is_ok_and(|name| ["dumb", "emacs"].contains(&&*name));
        let editor = (is_interactive && is_capable && io::stdout().is_terminal()).then(Editor::new).flatten();
        editor.map_or(Self::Plain { shows_prompts: is_interactive, is_broken: false }, |editor| {
            Self::Editor(Box::new(editor))
        })
    }

    /// Whether reading has failed. Nothing more is read then.
    pub fn is_broken(&self) -> bool {
        matches!(self, Self::Plain { is_broken: true, .. })
    }

    pub fn read(&mut self, thread: &mut Thread, prompt: &str, scope: Scope) -> Result<Line> {
        if !matches!(self, Self::Plain { shows_prompts: false, .. }) {
            thread.end_line()?;
            forget_end_of_input();
        }
        match self {
            Self::Editor(editor) => Ok(blocking(|| editor.read(prompt, scope))),
            Self::Plain { shows_prompts, is_broken } => {
                read_plainly(thread, shows_prompts.then_some(prompt)).inspect_err(|_| *is_broken = true)
            }
        }
    }
}

fn read_plainly(thread: &mut Thread, prompt: Option<&str>) -> Result<Line> {
    let read_line = Primitive::named("read-line").expect("it is a standard procedure").function;
    let mut text = String::new();
    loop {
        let prompt = prompt.map(|prompt| {
            if text.is_empty() { prompt.to_owned() } else { format!("{:>1$}", "... ", prompt.len()) }
        });
        prompt.iter().for_each(|prompt| put(prompt));
        let line = match read_line(thread, &[]) {
            Err(_) if take_interrupt() => {
                put("\n");
                return Ok(Line::Cancelled);
            }
            outcome => outcome?.to::<Text>(),
        };
        let Some(line) = line else {
            if prompt.is_some() {
                put("\n");
            }
            return Ok(if text.is_empty() { Line::End } else { Line::Text(text) });
        };
        text = text + line.as_str(thread)? + "\n";
        if !is_incomplete(&text) {
            return Ok(Line::Text(text));
        }
    }
}

/// Prints to standard output. If that fails, so will the flush at the end, which reports it.
pub fn put(text: &str) {
    let _ = blocking(|| write_to_standard_output(text));
}

/// The same for a line.
pub fn say(text: &str) {
    put(&format!("{text}\n"));
}

/// Prints a line to standard error.
pub fn complain(text: &str) {
    let _ = blocking(|| write_to_standard_error(&format!("{text}\n")));
}

pub fn terminal_width() -> usize {
    // SAFETY: zero is a valid size, and the request only writes another.
    let size = unsafe {
        let mut size: libc::winsize = mem::zeroed();
        libc::ioctl(libc::STDOUT_FILENO, libc::TIOCGWINSZ, &raw mut size);
        size
    };
    if size.ws_col == 0 { USUAL_WIDTH } else { size.ws_col.into() }
}
