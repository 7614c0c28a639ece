//! The standard streams as tools use them, whatever the current ports are.

use std::io;

use super::stream::{Standard, Stream};
use super::{Port, standard_port};
use crate::object::Owned;
use crate::{Result, Thread};

/// Writes to C's `stdout`.
pub fn write_to_standard_output(text: &str) -> io::Result<()> {
    Stream::Standard(Standard::Output).write(text.as_bytes())
}

/// Writes to C's `stderr`, after what is waiting for `stdout`.
pub fn write_to_standard_error(text: &str) -> io::Result<()> {
    Stream::Standard(Standard::Error).write(text.as_bytes())
}

/// Writes out what is waiting for `stdout`.
pub fn flush_standard_output() -> io::Result<()> {
    Stream::Standard(Standard::Output).flush()
}

/// Lets a terminal be read again after Ctrl-D.
pub fn forget_end_of_input() {
    Stream::Standard(Standard::Input).forget_end();
}

impl Thread {
    /// Ends the line on standard output, if Scheme or C is known to have begun one.
    pub fn end_line(&mut self) -> Result<()> {
        let port: Owned<Port> = standard_port(self, Standard::Output).expect()?;
        if port.column.replace(0) > 0 || Stream::Standard(Standard::Output).has_open_line() {
            port.with_device(|device| device.write(b"\n"))?;
        }
        Ok(())
    }
}
