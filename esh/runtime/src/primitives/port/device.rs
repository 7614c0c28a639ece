//! Where a port's bytes come from or go to.

use std::io::{self, Read};
use std::mem;

use super::host::HostStream;
use super::stream::Stream;

pub(super) enum Device {
    /// Input is taken from `position` on, and output is added at the end.
    Memory {
        bytes: Vec<u8>,
        position: usize,
    },
    Stream(Stream),
    Host(HostStream),
    /// What is left of a stream that has been closed. Ports refuse to be used before they reach it.
    Closed,
}

impl Device {
    pub(super) fn memory(bytes: Vec<u8>) -> Self {
        Self::Memory { bytes, position: 0 }
    }

    /// Takes the next byte, unless there are no more.
    #[inline]
    pub(super) fn next_byte(&mut self) -> io::Result<Option<u8>> {
        match self {
            Self::Memory { bytes, position } => Ok(bytes.get(*position).copied().inspect(|_| *position += 1)),
            Self::Stream(stream) => stream.next_byte(),
            Self::Host(stream) => stream.next_byte(),
            Self::Closed => Ok(None),
        }
    }

    /// The next byte, if it is in a buffer. It is taken if it is `wanted`.
    #[inline]
    pub(super) fn byte_at_hand(&mut self, wanted: impl FnOnce(u8) -> bool) -> Option<u8> {
        match self {
            Self::Memory { bytes, position } => {
                bytes.get(*position).copied().inspect(|&byte| *position += usize::from(wanted(byte)))
            }
            Self::Stream(stream) => stream.byte_at_hand(wanted),
            Self::Host(_) | Self::Closed => None,
        }
    }

    /// Writes a byte if a buffer has room for it.
    #[inline]
    pub(super) fn put_if_room(&mut self, byte: u8) -> Option<()> {
        match self {
            Self::Memory { bytes, .. } => (bytes.len() < bytes.capacity()).then(|| bytes.push(byte)),
            Self::Stream(stream) => stream.put_if_room(byte),
            Self::Host(_) | Self::Closed => None,
        }
    }

    /// Takes the next byte if it is `wanted`.
    pub(super) fn next_byte_if(&mut self, wanted: impl FnOnce(u8) -> bool) -> io::Result<Option<u8>> {
        match self.next_byte()? {
            Some(byte) if !wanted(byte) => self.unread(&[byte]).map(|()| None),
            next => Ok(next),
        }
    }

    /// Gives back the bytes that were read last.
    #[inline]
    pub(super) fn unread(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Memory { position, .. } => *position = position.saturating_sub(bytes.len()),
            Self::Stream(stream) => bytes.iter().rev().try_for_each(|&byte| stream.unread(byte))?,
            Self::Host(stream) => stream.unread(bytes),
            Self::Closed => {}
        }
        Ok(())
    }

    /// Whether reading a byte would not wait.
    pub(super) fn is_ready(&self) -> bool {
        match self {
            Self::Stream(stream) => stream.is_ready(),
            Self::Host(stream) => stream.is_ready(),
            _ => true,
        }
    }

    /// Writes all of `more`.
    #[inline]
    pub(super) fn write(&mut self, more: &[u8]) -> io::Result<()> {
        match self {
            Self::Memory { bytes, .. } => {
                Ok(bytes.try_reserve(more.len()).map(|()| bytes.extend_from_slice(more))?)
            }
            Self::Stream(stream) => stream.write(more),
            Self::Host(stream) => stream.write(more),
            Self::Closed => Ok(()),
        }
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Stream(stream) => stream.flush(),
            Self::Host(stream) => stream.flush(),
            _ => Ok(()),
        }
    }

    /// Lets go of a stream. Memory is kept, so that what was written to it can still be had.
    pub(super) fn close(&mut self) -> io::Result<()> {
        match mem::replace(self, Self::Closed) {
            Self::Stream(stream) => return stream.close(),
            Self::Host(mut stream) => return stream.flush(),
            other => *self = other,
        }
        Ok(())
    }

    /// The bytes in memory, if that is what this is.
    pub(super) fn contents(&self) -> Option<&Vec<u8>> {
        if let Self::Memory { bytes, .. } = self { Some(bytes) } else { None }
    }
}

impl Read for Device {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Memory { bytes, position } => {
                (&bytes[*position..]).read(buffer).inspect(|count| *position += count)
            }
            Self::Stream(stream) => stream.read(buffer),
            Self::Host(stream) => stream.read(buffer),
            Self::Closed => Ok(0),
        }
    }
}
