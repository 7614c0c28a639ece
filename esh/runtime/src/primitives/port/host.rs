//! Rust's readers and writers, which a host can put in place of C's standard streams.

use std::io::{self, BufReader, Read, Write};

/// A stream of the host's.
pub enum HostStream {
    /// For the input port.
    Reader {
        /// Bytes that were given back, the next last.
        unread: Vec<u8>,
        /// The rest.
        reader: BufReader<Box<dyn Read + Send>>,
    },
    /// For an output port.
    Writer(Box<dyn Write + Send>),
}

impl HostStream {
    /// A stream that reads from `reader`.
    pub fn reader(reader: impl Read + Send + 'static) -> Self {
        Self::Reader { unread: Vec::new(), reader: BufReader::new(Box::new(reader)) }
    }

    pub(super) fn next_byte(&mut self) -> io::Result<Option<u8>> {
        let Self::Reader { unread, reader } = self else { return Ok(None) };
        unread.pop().map(Ok).or_else(|| reader.bytes().next()).transpose()
    }

    pub(super) fn unread(&mut self, bytes: &[u8]) {
        if let Self::Reader { unread, .. } = self {
            unread.extend(bytes.iter().rev());
        }
    }

    /// Whether a byte is at hand. A reader cannot be asked whether it would wait.
    pub(super) fn is_ready(&self) -> bool {
        matches!(self, Self::Reader { unread, reader } if !unread.is_empty() || !reader.buffer().is_empty())
    }

    pub(super) fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self::Reader { unread, reader } = self else { return Ok(0) };
        if unread.is_empty() {
            return reader.read(buffer);
        }
        Ok(buffer.iter_mut().map_while(|slot| unread.pop().map(|byte| *slot = byte)).count())
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        if let Self::Writer(writer) = self { writer.write_all(bytes) } else { Ok(()) }
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        if let Self::Writer(writer) = self { writer.flush() } else { Ok(()) }
    }
}
