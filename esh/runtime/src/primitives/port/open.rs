//! Opening ports on strings, bytevectors and files, and the other operations on files.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use esh_gc::Depth;
use esh_macros::primitive;

use super::device::Device;
use super::stream::Stream;
use super::{Content, Direction, Port};
use crate::object::{Bytevector, Owned, Text};
use crate::threads::blocking;
use crate::{Error, ErrorKind, Result, Thread, Value};

/// What an open file counts for towards the next collection. It is far more than its buffer, because
/// descriptors are scarcer than memory: a small program collects after some sixty files.
pub(super) const FILE_WEIGHT_BYTES: usize = 64 << 10;

fn open_memory(thread: &mut Thread, direction: Direction, content: Content, bytes: &[u8]) -> Owned<Port> {
    let name = if content == Content::Text { "string" } else { "bytevector" };
    thread.note_external(bytes.len());
    thread.own(Port::new(name, direction, content, Device::memory(bytes.to_vec())))
}

/// A port that reads the characters that the string has now.
#[primitive("open-input-string")]
fn open_input_string(thread: &mut Thread, string: Text) -> Result<Owned<Port>> {
    let text = string.as_str(thread)?;
    Ok(open_memory(thread, Direction::Input, Content::Text, text.as_bytes()))
}

/// A port that reads the bytes that the bytevector has now.
#[primitive("open-input-bytevector")]
fn open_input_bytevector(thread: &mut Thread, bytevector: Bytevector) -> Owned<Port> {
    open_memory(thread, Direction::Input, Content::Bytes, bytevector.as_slice())
}

/// A port that gathers characters for `get-output-string`.
#[primitive("open-output-string")]
fn open_output_string(thread: &mut Thread) -> Owned<Port> {
    open_memory(thread, Direction::Output, Content::Text, &[])
}

/// A port that gathers bytes for `get-output-bytevector`.
#[primitive("open-output-bytevector")]
fn open_output_bytevector(thread: &mut Thread) -> Owned<Port> {
    open_memory(thread, Direction::Output, Content::Bytes, &[])
}

/// What `convert` makes of the bytes that `object` has gathered, if it is a port that gathers this content.
fn gathered<T>(object: Value, content: Content, convert: impl FnOnce(&[u8]) -> T) -> Option<T> {
    let port = object
        .to::<Owned<Port>>()
        .filter(|port| port.direction == Direction::Output && port.content == content && !port.is_stream)?;
    port.device.lock().contents().map(|bytes| convert(bytes))
}

/// The characters that have been written to a port from `open-output-string`.
#[primitive("get-output-string")]
fn get_output_string(thread: &mut Thread, port: Value) -> Result<Text> {
    let string = gathered(port, Content::Text, |bytes| thread.string(&String::from_utf8_lossy(bytes)));
    string.ok_or_else(|| Error::wrong_type("a port from open-output-string", port))?
}

/// The bytes that have been written to a port from `open-output-bytevector`.
#[primitive("get-output-bytevector")]
fn get_output_bytevector(thread: &mut Thread, port: Value) -> Result<Bytevector> {
    let bytevector = gathered(port, Content::Bytes, |bytes| thread.bytevector(bytes));
    bytevector.ok_or_else(|| Error::wrong_type("a port from open-output-bytevector", port))?
}

/// The standard library opens files close-on-exec.
fn open_stream(path: &str, direction: Direction) -> io::Result<Stream> {
    if direction == Direction::Output {
        return Stream::of(File::create(path)?, c"w");
    }
    let file = File::open(path)?;
    if file.metadata()?.is_dir() {
        Err(io::Error::from_raw_os_error(libc::EISDIR))
    } else {
        Stream::of(file, c"r")
    }
}

fn open_file(thread: &mut Thread, path: Text, direction: Direction, content: Content) -> Result<Owned<Port>> {
    let path = path.as_str(thread)?.to_owned();
    // Opening a named pipe waits for its other end.
    let mut stream = blocking(|| open_stream(&path, direction));
    if stream.as_ref().is_err_and(|error| error.raw_os_error() == Some(libc::EMFILE)) {
        // Dropped ports may hold the descriptors.
        thread.collect(Some(Depth::Full));
        stream = blocking(|| open_stream(&path, direction));
    }
    let stream = stream.map_err(|error| Error::system(ErrorKind::File, &path, &error))?;
    thread.note_external(FILE_WEIGHT_BYTES);
    Ok(thread.own(Port::new(&path, direction, content, Device::Stream(stream))))
}

/// A port that reads a file as UTF-8.
#[primitive("open-input-file")]
fn open_input_file(thread: &mut Thread, path: Text) -> Result<Owned<Port>> {
    open_file(thread, path, Direction::Input, Content::Text)
}

/// A port that reads the bytes of a file.
#[primitive("open-binary-input-file")]
fn open_binary_input_file(thread: &mut Thread, path: Text) -> Result<Owned<Port>> {
    open_file(thread, path, Direction::Input, Content::Bytes)
}

/// A port that writes UTF-8 to a file, which is made or emptied.
#[primitive("open-output-file")]
fn open_output_file(thread: &mut Thread, path: Text) -> Result<Owned<Port>> {
    open_file(thread, path, Direction::Output, Content::Text)
}

/// A port that writes bytes to a file, which is made or emptied.
#[primitive("open-binary-output-file")]
fn open_binary_output_file(thread: &mut Thread, path: Text) -> Result<Owned<Port>> {
    open_file(thread, path, Direction::Output, Content::Bytes)
}

/// Whether there is a file or folder at `path`.
#[primitive("file-exists?")]
fn file_exists(thread: &mut Thread, path: Text) -> Result<bool> {
    Ok(Path::new(path.as_str(thread)?).exists())
}

/// Removes a file.
#[primitive("delete-file")]
fn delete_file(thread: &mut Thread, path: Text) -> Result<()> {
    let path = path.as_str(thread)?;
    fs::remove_file(path).map_err(|error| Error::system(ErrorKind::File, path, &error))
}
