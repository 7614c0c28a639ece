//! Printing. Every value prints through its type's [`PRINT`] method, which writes text to a [`Printer`]
//! and hands it the parts of the value.
//!
//! Methods are written as if they recursed, yet the machine stack stays shallow: past [`MAX_DEPTH`] the
//! printer queues what it is given, lets the methods return, and then works through the queue.

mod data;
mod labels;

use std::fmt::{self, Write};

pub(crate) use self::data::install;
use self::labels::Occurrence;
pub(crate) use self::labels::{Labels, Sharing};
use crate::dispatch::PRINT;
use crate::{Thread, Value};

/// How many methods may be in progress. Queueing costs an allocation a piece, so ordinary data should fit.
const MAX_DEPTH: usize = 200;

/// How many characters of a value an error message shows.
const BRIEF_CHARACTERS: usize = 200;

/// Whom the text is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// People: strings, characters and symbols stand for themselves.
    Display,
    /// `read`.
    Write,
}

/// Where a [`PRINT`] method writes.
pub struct Printer<'a> {
    /// The thread that is printing.
    pub thread: &'a mut Thread,
    output: &'a mut dyn Write,
    style: Style,
    labels: Labels,
    /// Whether only the start will be shown, so that no method should work long.
    is_brief: bool,
    depth: usize,
    /// What the methods in progress have produced since one of them went too deep, in order.
    queued: Vec<Piece>,
}

enum Piece {
    Text(String),
    Value(Value),
}

impl<'a> Printer<'a> {
    pub(crate) fn new(
        thread: &'a mut Thread,
        output: &'a mut dyn Write,
        style: Style,
        labels: Labels,
    ) -> Self {
        Self { thread, output, style, labels, is_brief: false, depth: 0, queued: Vec::new() }
    }

    /// Whom the text is for.
    pub fn style(&self) -> Style {
        self.style
    }

    /// Prints a part of the value that is being printed.
    pub fn print(&mut self, value: Value) -> fmt::Result {
        if self.depth == MAX_DEPTH || !self.queued.is_empty() {
            self.queued.push(Piece::Value(value));
            return Ok(());
        }
        match self.labels.meet(value) {
            Occurrence::Unlabelled => {}
            Occurrence::First(label) => write!(self, "#{label}=")?,
            Occurrence::Repeated(label) => return write!(self, "#{label}#"),
        }
        let Some(method) = self.thread.method(value, PRINT) else {
            let name = self.thread.type_name(value);
            return write!(self, "#<{name}>");
        };
        self.depth += 1;
        let result = method(self, value);
        self.depth -= 1;
        result
    }

    /// Prints the whole of `value`, for which the labels were found.
    pub(crate) fn run(mut self, value: Value) -> fmt::Result {
        self.print(value)?;
        let mut pending = Vec::new();
        loop {
            pending.extend(self.queued.drain(..).rev());
            match pending.pop() {
                Some(Piece::Text(text)) => self.output.write_str(&text)?,
                Some(Piece::Value(value)) => self.print(value)?,
                None => return Ok(()),
            }
        }
    }
}

impl Write for Printer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        match self.queued.last_mut() {
            None => return self.output.write_str(text),
            Some(Piece::Text(earlier)) => earlier.push_str(text),
            Some(Piece::Value(_)) => self.queued.push(Piece::Text(text.to_owned())),
        }
        Ok(())
    }
}

/// Text that fails to take more than it has room for.
struct Excerpt {
    text: String,
    room: usize,
}

impl Write for Excerpt {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.chars().try_for_each(|character| {
            self.room = self.room.checked_sub(1).ok_or(fmt::Error)?;
            self.text.write_char(character)
        })
    }
}

impl Thread {
    /// What `display` or `write` would print.
    pub fn to_text(&mut self, value: Value, style: Style) -> String {
        let (mut text, labels) = (String::new(), Labels::find(self, value, Sharing::Cycles));
        let outcome = Printer::new(self, &mut text, style, labels).run(value);
        if outcome.is_ok() { text } else { text + "..." }
    }

    /// The start of what `write` would print, for an error message. The value's size does not matter.
    pub fn to_brief_text(&mut self, value: Value) -> String {
        let mut excerpt = Excerpt { text: String::new(), room: BRIEF_CHARACTERS };
        // A step that prints nothing ends an object that printed something, so this covers the excerpt.
        let labels = Labels::find_within(self, value, Sharing::Cycles, 4 * BRIEF_CHARACTERS);
        let outcome =
            Printer { is_brief: true, ..Printer::new(self, &mut excerpt, Style::Write, labels) }.run(value);
        if outcome.is_ok() { excerpt.text } else { excerpt.text + "..." }
    }
}
