//! A program on a pseudo-terminal.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::ptr;

/// How long the program may be silent before it is taken to be stuck.
const PATIENCE_MILLISECONDS: i32 = 120_000;

pub struct Terminal {
    child: Child,
    device: File,
    /// All that it has printed, escapes included.
    pub raw: Vec<u8>,
    /// How much of that, as plain text, has been expected.
    seen: usize,
    /// How much of the raw output was there when keys were last sent.
    answered: usize,
}

/// `bytes` without carriage returns and control sequences.
fn plain(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes).replace('\r', "");
    let mut pieces = text.split('\x1b');
    let first = pieces.next().unwrap_or_default();
    let rest = pieces.filter_map(|piece| Some(piece.split_once(|end: char| end.is_ascii_alphabetic())?.1));
    [first].into_iter().chain(rest).collect()
}

impl Terminal {
    /// Starts `command` on a terminal of this kind, 100 columns wide.
    pub fn start(mut command: Command, kind: &str) -> Self {
        let size = libc::winsize { ws_row: 50, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 };
        let device = File::options().read(true).write(true).open("/dev/ptmx").unwrap();
        // SAFETY: these are the requests of a terminal, and the last gives a new descriptor.
        let other_end = unsafe {
            assert_eq!(libc::unlockpt(device.as_raw_fd()), 0);
            libc::ioctl(device.as_raw_fd(), libc::TIOCSWINSZ, &raw const size);
            let descriptor = libc::ioctl(
                device.as_raw_fd(),
                libc::TIOCGPTPEER,
                libc::O_RDWR | libc::O_NOCTTY | libc::O_CLOEXEC,
            );
            assert!(descriptor >= 0, "{}", io::Error::last_os_error());
            File::from_raw_fd(descriptor)
        };
        command
            .env("TERM", kind)
            .stdin(other_end.try_clone().unwrap())
            .stdout(other_end.try_clone().unwrap())
            .stderr(other_end);
        // SAFETY: both calls are allowed after a fork.
        unsafe {
            command.pre_exec(|| {
                libc::setsid();
                libc::ioctl(libc::STDIN_FILENO, libc::TIOCSCTTY, ptr::null::<u8>());
                Ok(())
            })
        };
        Self { child: command.spawn().unwrap(), device, raw: Vec::new(), seen: 0, answered: 0 }
    }

    pub fn text(&self) -> String {
        plain(&self.raw)
    }

    /// Takes what the program prints next; false once it has ended.
    #[track_caller]
    pub fn read(&mut self) -> bool {
        let mut request = libc::pollfd { fd: self.device.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: there is one request.
        let ready = unsafe { libc::poll(&mut request, 1, PATIENCE_MILLISECONDS) };
        assert_ne!(ready, 0, "stuck after:\n{}", self.text());
        let mut buffer = [0; 4096];
        let count = self.device.read(&mut buffer).unwrap_or(0);
        self.raw.extend(&buffer[..count]);
        count > 0
    }

    /// Waits for `wanted`, after all that was waited for before.
    #[track_caller]
    pub fn expect(&mut self, wanted: &str) -> &mut Self {
        loop {
            if let Some(start) = self.text()[self.seen..].find(wanted) {
                self.seen += start + wanted.len();
                return self;
            }
            assert!(self.read(), "no {wanted:?} at the end of:\n{}", self.text());
        }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.answered = self.raw.len();
        self.device.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits until the editor begins a new entry, which it does by turning on bracketed paste, and types.
    #[track_caller]
    pub fn begin(&mut self, keys: &str) -> &mut Self {
        let has_begun = |text: &[u8]| text.windows(8).any(|window| window == b"\x1b[?2004h");
        while !has_begun(&self.raw[self.answered..]) {
            assert!(self.read(), "no prompt after:\n{}", self.text());
        }
        self.press(keys)
    }

    /// The same for a whole line.
    #[track_caller]
    pub fn enter(&mut self, line: &str) -> &mut Self {
        self.begin(&format!("{line}\r"))
    }

    /// Waits for the program to end, and gives its status.
    #[track_caller]
    pub fn status(&mut self) -> Option<i32> {
        while self.read() {}
        self.child.wait().unwrap().code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
