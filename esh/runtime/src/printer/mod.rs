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

/// So much text is printed whatever the host's limits, since the error for passing one must be.
const UNCHECKED_BYTES: usize = 4 << 10;

/// Whom the text is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// People: strings, characters and symbols stand for themselves.
    Display,
    /// `read`.
    Write,
}

/// Where a printer's text goes.
pub(crate) trait Output: Write {
    /// Has a program's method print `value`, if there is one and this is a port. That is a safe point.
    fn delegate(&mut self, _: &mut Thread, _value: Value, _: Style) -> Option<fmt::Result> {
        None
    }
}

impl Output for String {}

impl Output for Excerpt {}

/// Where a [`PRINT`] method writes.
pub struct Printer<'a> {
    /// The thread that is printing.
    pub thread: &'a mut Thread,
    output: &'a mut dyn Output,
    style: Style,
    labels: Labels,
    /// Whether only the start will be shown, so that no method should work long.
    is_brief: bool,
    depth: usize,
    written_bytes: usize,
    /// What the methods in progress have produced since one of them went too deep, in order.
    queued: Vec<Piece>,
    /// A list that keeps alive all that has been queued.
    kept: Value,
}

enum Piece {
    Text(String),
    Value(Value),
}

impl<'a> Printer<'a> {
    pub(crate) fn new(
        thread: &'a mut Thread,
        output: &'a mut dyn Output,
        style: Style,
        labels: Labels,
    ) -> Self {
        Self {
            thread,
            output,
            style,
            labels,
            is_brief: false,
            depth: 0,
            written_bytes: 0,
            queued: Vec::new(),
            kept: Value::NULL,
        }
    }

    /// Whom the text is for.
    pub fn style(&self) -> Style {
        self.style
    }

    /// Whether the text is for a message, which has little room.
    pub fn is_brief(&self) -> bool {
        self.is_brief
    }

    /// Prints a part of the value that is being printed.
    pub fn print(&mut self, value: Value) -> fmt::Result {
        if self.depth == MAX_DEPTH || !self.queued.is_empty() {
            self.queued.push(Piece::Value(value));
            self.kept = self.thread.cons(value, self.kept);
            return Ok(());
        }
        self.output.delegate(self.thread, value, self.style).unwrap_or_else(|| self.print_by_type(value))
    }

    fn print_by_type(&mut self, value: Value) -> fmt::Result {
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

    /// Prints the whole of `value`, for which the labels were found. Only its parts are delegated.
    pub(crate) fn run(mut self, value: Value) -> fmt::Result {
        self.print_by_type(value)?;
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
        // Data that shares its parts can take for ever to print.
        self.written_bytes += text.len();
        if self.written_bytes > UNCHECKED_BYTES {
            self.thread.check_progress(self.written_bytes).map_err(|_| fmt::Error)?;
        }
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
    /// What `display` or `write` prints. This is a safe point, since it runs the program's methods.
    pub fn printed(&mut self, value: Value, style: Style) -> crate::Result<String> {
        if !self.has_printing_methods() {
            return Ok(self.to_text(value, style));
        }
        let print = self.core("%printed")?;
        let text: crate::object::Text =
            self.call(print, &[value, Value::boolean(style == Style::Write)])?.expect()?;
        text.as_str(self).map(str::to_owned)
    }

    /// What `display` or `write` would print if the program had given them no methods.
    pub fn to_text(&mut self, value: Value, style: Style) -> String {
        let (mut text, labels) = (String::new(), Labels::find(self, value, Sharing::Cycles));
        let outcome = Printer::new(self, &mut text, style, labels).run(value);
        if outcome.is_ok() { text } else { text + "..." }
    }

    /// The start of what `write` would print, for an error message. The value's size does not matter.
    pub fn to_brief_text(&mut self, value: Value) -> String {
        let mut excerpt = Excerpt { text: String::new(), room: BRIEF_CHARACTERS };
        // A step that prints nothing ends an object that printed something, so this covers the excerpt.
        let labels = Labels::find_within(self, value, Sharing::Cycles, 4 * BRIEF_CHARACTERS, |_| false);
        let outcome =
            Printer { is_brief: true, ..Printer::new(self, &mut excerpt, Style::Write, labels) }.run(value);
        if outcome.is_ok() { excerpt.text } else { excerpt.text + "..." }
    }
}
