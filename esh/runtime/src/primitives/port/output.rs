//! Writing to ports. A failure of the device is raised by the call that meets it.

use std::fmt;

use esh_macros::primitive;

use super::device::Device;
use super::{Content, Direction, Port, chosen, shortcuts};
use crate::object::{Bytevector, Owned, Resident, Text};
use crate::primitives::arguments::part;
use crate::primitives::string::string_copy;
use crate::printer::{Labels, Output, Printer, Sharing, Style};
use crate::{Error, ErrorKind, Result, Thread, Value};

/// Lets `action` write to the port that an optional argument stands for, and counts the memory that this
/// takes towards the next collection.
#[inline]
fn with_output(
    thread: &mut Thread,
    port: Option<Value>,
    content: Content,
    action: impl FnOnce(&mut Thread, Owned<Port>) -> Result<()>,
) -> Result<()> {
    let port = chosen(thread, port, Direction::Output, content)?;
    let capacity = || port.outside_bytes();
    let before = capacity();
    let outcome = action(thread, port);
    if capacity() > before {
        thread.note_external(capacity() - before);
    }
    outcome
}

impl Port {
    #[inline]
    fn write(&self, bytes: &[u8]) -> Result<()> {
        self.count_columns(bytes);
        self.with_device(|device| device.write(bytes))
    }

    #[inline]
    pub(super) fn count_columns(&self, bytes: &[u8]) {
        let starts_character = |byte: u8| byte.leading_ones() != 1;
        let advance = |column: usize, &byte: &u8| {
            if byte == b'\n' { 0 } else { column + usize::from(starts_character(byte)) }
        };
        if self.content != Content::Bytes {
            self.column.update(|column| bytes.iter().fold(column, advance));
        }
    }
}

/// How many characters have been written to a textual port since its last line feed.
#[primitive("%port-column")]
fn port_column(thread: &mut Thread, port: Value) -> Result<usize> {
    Ok(chosen(thread, Some(port), Direction::Output, Content::Text)?.column.get())
}

fn put(thread: &mut Thread, port: Option<Value>, content: Content, bytes: &[u8]) -> Result<()> {
    with_output(thread, port, content, |_, port| port.write(bytes))
}

/// Writes a character.
#[primitive("write-char", shortcut = shortcuts::write_character)]
fn write_character(thread: &mut Thread, character: char, port: Option<Value>) -> Result<()> {
    put(thread, port, Content::Text, character.encode_utf8(&mut [0; 4]).as_bytes())
}

/// Ends the line.
#[primitive("newline")]
fn newline(thread: &mut Thread, port: Option<Value>) -> Result<()> {
    write_character(thread, '\n', port)
}

/// Writes the characters of a string from `start` to `end`.
#[primitive("write-string")]
fn write_string(
    thread: &mut Thread,
    string: Text,
    port: Option<Value>,
    start: Option<usize>,
    end: Option<usize>,
) -> Result<()> {
    let text = match start {
        None => string.as_str(thread)?,
        Some(_) => &string_copy(thread, string, start, end)?,
    };
    put(thread, port, Content::Text, text.as_bytes())
}

/// Writes a byte.
#[primitive("write-u8", shortcut = shortcuts::write_byte)]
fn write_byte(thread: &mut Thread, byte: u8, port: Option<Value>) -> Result<()> {
    put(thread, port, Content::Bytes, &[byte])
}

/// Writes the bytes of a bytevector from `start` to `end`.
#[primitive("write-bytevector")]
fn write_bytevector(
    thread: &mut Thread,
    bytevector: Bytevector,
    port: Option<Value>,
    start: Option<usize>,
    end: Option<usize>,
) -> Result<()> {
    put(thread, port, Content::Bytes, part(bytevector.as_slice(), start, end)?)
}

/// Passes what has been written to the port on to the system.
#[primitive("flush-output-port")]
fn flush_output_port(thread: &mut Thread, port: Option<Value>) -> Result<()> {
    chosen(thread, port, Direction::Output, Content::Either)?.with_device(Device::flush)
}

/// A port as the printer's output. Its errors carry nothing, so the reason for one is kept here.
struct Sink {
    port: Owned<Port>,
    text: String,
    /// How much text may wait.
    room: usize,
    failure: Option<Error>,
}

impl fmt::Write for Sink {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text.try_reserve(text.len()).map_err(|_| fmt::Error)?;
        self.text.push_str(text);
        if self.text.len() > self.room {
            self.failure = self.port.write(self.text.as_bytes()).err();
            self.text.clear();
        }
        self.failure.as_ref().map_or(Ok(()), |_| Err(fmt::Error))
    }
}

impl Output for Sink {
    fn delegate(&mut self, thread: &mut Thread, value: Value, style: Style) -> Option<fmt::Result> {
        let method = thread.printing_method(value, style)?;
        let outcome = self.port.write(std::mem::take(&mut self.text).as_bytes()).and_then(|()| {
            let print = thread.core("%print-by-method")?;
            thread.call(print, &method.arguments(value, self.port.value()))
        });
        self.failure = outcome.err();
        Some(self.failure.as_ref().map_or(Ok(()), |_| Err(fmt::Error)))
    }
}

/// Prints `object` as its type does. With no `sharing`, a cycle is an error.
pub(crate) fn print_by_type(
    thread: &mut Thread,
    object: Value,
    port: Option<Value>,
    style: Style,
    sharing: Option<Sharing>,
) -> Result<()> {
    let labels = Labels::find_outside_methods(thread, object, sharing.unwrap_or(Sharing::Cycles), style);
    if sharing.is_none() && !labels.is_empty() {
        return Err(Error::wrong_type("data that has no cycle", object));
    }
    with_output(thread, port, Content::Text, |thread, port| {
        // Text that the printer has borrowed is no root, so another thread must get no chance to collect meanwhile.
        let room = if thread.runtime().world.is_shared() { usize::MAX } else { libc::BUFSIZ as usize };
        let mut sink = Sink { port, text: String::new(), room, failure: None };
        match Printer::new(thread, &mut sink, style, labels).run(object) {
            Ok(()) => port.write(sink.text.as_bytes()),
            Err(_) => Err(sink
                .failure
                .unwrap_or_else(|| Error::new(ErrorKind::General, "the value cannot be printed"))),
        }
    })
}

fn print(
    thread: &mut Thread,
    object: Value,
    port: Option<Value>,
    style: Style,
    sharing: Option<Sharing>,
) -> Result<Value> {
    let Some(method) = thread.printing_method(object, style) else {
        return print_by_type(thread, object, port, style, sharing).map(|()| Value::UNSPECIFIED);
    };
    let port = chosen(thread, port, Direction::Output, Content::Text)?;
    thread.tail_call_core("%print-by-method", &method.arguments(object, port.value()))
}

/// Prints `object` for people: strings and characters stand for themselves. Cycles get labels.
#[primitive("display")]
fn display(thread: &mut Thread, object: Value, port: Option<Value>) -> Result<Value> {
    print(thread, object, port, Style::Display, Some(Sharing::Cycles))
}

/// Prints `object` in the syntax of data. Cycles get labels.
#[primitive("write")]
fn write(thread: &mut Thread, object: Value, port: Option<Value>) -> Result<Value> {
    print(thread, object, port, Style::Write, Some(Sharing::Cycles))
}

/// Like `write`, with a label for every pair, vector or record that appears more than once.
#[primitive("write-shared")]
fn write_shared(thread: &mut Thread, object: Value, port: Option<Value>) -> Result<Value> {
    print(thread, object, port, Style::Write, Some(Sharing::All))
}

/// Like `write`, but with no labels, so that a cycle is an error.
#[primitive("write-simple")]
fn write_simple(thread: &mut Thread, object: Value, port: Option<Value>) -> Result<Value> {
    print(thread, object, port, Style::Write, None)
}
