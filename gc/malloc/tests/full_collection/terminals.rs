//! A read of a terminal that has some of its `VMIN` bytes when a collection comes.

use std::fs::File;
use std::io::{IoSliceMut, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::thread::JoinHandleExt;
use std::thread::{self, JoinHandle};

use crate::support::{Heap, Library};

/// A `VTIME` that no test reaches.
const LONG_MILLISECONDS: u64 = 25_500;

type Reader = fn(&File) -> Vec<u8>;

fn read<const BYTES: usize>(mut terminal: &File) -> Vec<u8> {
    let mut buffer = [0; BYTES];
    let count = terminal.read(&mut buffer).unwrap();
    buffer[..count].to_vec()
}

fn read_in_parts(mut terminal: &File) -> Vec<u8> {
    let mut parts = [1, 2, 0, 1, 9].map(|bytes| vec![0; bytes]);
    let count = terminal.read_vectored(&mut parts.each_mut().map(|part| IoSliceMut::new(part))).unwrap();
    parts.concat()[..count].to_vec()
}

/// A thread that is in a read.
struct Reading {
    master: File,
    slave: File,
    thread: JoinHandle<Vec<u8>>,
    await_queued: extern "C" fn(terminal: i32, bytes: i32),
}

impl Reading {
    /// Returns when the read has taken "ab".
    fn start(library: &Library, least_bytes: i32, milliseconds: u64, reader: Reader) -> Self {
        let open: extern "C" fn(&mut [i32; 2], i32, u64) = library.function("open_gathering_terminal");
        let await_queued: extern "C" fn(i32, i32) = library.function("await_queued");
        let mut ends = [0; 2];
        open(&mut ends, least_bytes, milliseconds);
        // SAFETY: The descriptors have just been opened.
        let [mut master, slave] = ends.map(|end| unsafe { File::from_raw_fd(end) });
        master.write_all(b"ab").unwrap();
        await_queued(slave.as_raw_fd(), 2);
        let terminal = slave.try_clone().unwrap();
        let thread = thread::spawn(move || reader(&terminal));
        await_queued(slave.as_raw_fd(), 0);
        Self { master, slave, thread, await_queued }
    }

    /// Collects a few times.
    fn disturbed(self) -> Self {
        let mut heap = Heap::new();
        (0..3).for_each(|_| heap.stop_world(|| {}));
        self
    }

    fn given(mut self, input: &[u8]) -> Self {
        self.master.write_all(input).unwrap();
        self
    }

    fn result(self) -> Vec<u8> {
        self.thread.join().unwrap()
    }
}

fn library() -> Library {
    Library::new("threads.c", "global-dynamic")
}

pub fn a_read_goes_on_until_it_has_its_least_count() {
    let library = library();
    for milliseconds in [0, LONG_MILLISECONDS] {
        for reader in [read::<100>, read_in_parts] {
            let start = || Reading::start(&library, 4, milliseconds, reader).disturbed();
            assert_eq!(start().given(b"c").disturbed().given(b"d").result(), b"abcd");
            assert_eq!(start().given(b"cdefg").result(), b"abcdefg");
        }
    }
}

pub fn a_read_wants_no_more_than_fits() {
    let library = library();
    let reading = Reading::start(&library, 9, 0, read::<3>).disturbed().given(b"cde");
    assert_eq!(reading.thread.join().unwrap(), b"abc");
    (reading.await_queued)(reading.slave.as_raw_fd(), 2);
    assert_eq!(read::<2>(&reading.slave), b"de");

    let reading = Reading::start(&library, 200, 0, read::<200>).disturbed();
    assert_eq!(reading.given(&[b'c'; 62]).result().len(), 64);
}

pub fn a_pause_a_hangup_or_a_handler_still_ends_a_read() {
    let library = library();
    let reading = Reading::start(&library, 4, 100, read::<100>);
    let mut heap = Heap::new();
    while !reading.thread.is_finished() {
        heap.stop_world(|| {});
        thread::yield_now();
    }
    assert_eq!(reading.result(), b"ab");

    library.function::<extern "C" fn(i32)>("catch_with_restart")(libc::SIGUSR2);
    for milliseconds in [0, LONG_MILLISECONDS] {
        let start = || Reading::start(&library, 4, milliseconds, read::<100>).disturbed();
        let Reading { master, thread, .. } = start();
        drop(master);
        assert_eq!(thread.join().unwrap(), b"ab");

        let reading = start();
        // SAFETY: The thread has not been joined.
        unsafe { libc::pthread_kill(reading.thread.as_pthread_t(), libc::SIGUSR2) };
        assert_eq!(reading.result(), b"ab");
    }
}
