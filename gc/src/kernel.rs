//! System calls made without the C library, and the files of `/proc` read through them.
//!
//! This code runs inside `malloc`, in signal handlers, and while other threads are stopped. The library's
//! wrappers will not do there: they set `errno`, act on `pthread_cancel`, hide the signals that it reserves,
//! and may be interposed by code that allocates. Nothing here allocates or takes a lock.

use std::arch::asm;
use std::ffi::c_long;
use std::io::Write;
use std::sync::atomic::AtomicU32;
use std::time::Duration;
use std::{fmt, mem, ptr};

pub(crate) const SYSTEM_PAGE_BYTES: usize = 4 << 10;

pub(crate) type ThreadId = u32;

/// Makes a system call, whose arguments are integers or raw pointers. An error is a negative number.
macro_rules! system_call {
    ($name:ident $(, $argument:expr)*) => {
        $crate::kernel::call(libc::$name, [$($argument as usize),*])
    };
}
pub(crate) use system_call;

/// # Safety
///
/// The arguments suit the call.
#[inline]
pub(crate) unsafe fn call<const COUNT: usize>(number: c_long, arguments: [usize; COUNT]) -> isize {
    let argument = |index: usize| arguments.get(index).copied().unwrap_or(0);
    let result;
    // SAFETY: This is the kernel's calling convention, and the caller vouches for the call.
    unsafe {
        asm!(
            "syscall",
            inout("rax") number as isize => result,
            in("rdi") argument(0), in("rsi") argument(1), in("rdx") argument(2),
            in("r10") argument(3), in("r8") argument(4), in("r9") argument(5),
            out("rcx") _, out("r11") _,
            options(nostack),
        );
    }
    result
}

/// The result of a call that fails with `code`.
pub(crate) const fn error(code: i32) -> isize {
    -(code as isize)
}

pub(crate) fn process_id() -> ThreadId {
    // SAFETY: The call has no arguments.
    unsafe { system_call!(SYS_getpid) as ThreadId }
}

pub(crate) fn thread_id() -> ThreadId {
    // SAFETY: The call has no arguments.
    unsafe { system_call!(SYS_gettid) as ThreadId }
}

pub(crate) fn timespec(duration: Duration) -> libc::timespec {
    let tv_sec = duration.as_secs().try_into().unwrap_or(i64::MAX);
    libc::timespec { tv_sec, tv_nsec: duration.subsec_nanos().into() }
}

/// Sleeps while `word` is `expected`, and tells whether the timeout ended that. It may return for no reason.
pub(crate) fn wait(word: &AtomicU32, expected: u32, timeout: Option<Duration>) -> bool {
    let timeout = timeout.map(timespec);
    let timeout = timeout.as_ref().map_or(ptr::null(), ptr::from_ref);
    let operation = libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: The word and the timeout are readable.
    unsafe { system_call!(SYS_futex, word.as_ptr(), operation, expected, timeout) == error(libc::ETIMEDOUT) }
}

pub(crate) fn wake_all(word: &AtomicU32) {
    // SAFETY: Waking only uses the address.
    unsafe { system_call!(SYS_futex, word.as_ptr(), libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG, i32::MAX) };
}

/// The number of links to a file. Unlike opening it, this works when descriptors have run out.
pub(crate) fn link_count(path: &std::ffi::CStr) -> Option<usize> {
    // SAFETY: Zeros are a valid `stat`, whose layout is the kernel's, and the path is a C string.
    unsafe {
        let mut status: libc::stat = mem::zeroed();
        let result = system_call!(SYS_newfstatat, libc::AT_FDCWD, path.as_ptr(), &raw mut status, 0);
        (result == 0).then_some(status.st_nlink as usize)
    }
}

/// A file or directory that is open for reading.
pub(crate) struct File(isize);

impl File {
    pub fn open(path: fmt::Arguments) -> Option<Self> {
        let mut name = [0_u8; 64];
        write!(&mut name[..], "{path}\0").ok()?;
        let flags = libc::O_RDONLY | libc::O_CLOEXEC;
        // SAFETY: The name is a C string.
        let descriptor = unsafe { system_call!(SYS_openat, libc::AT_FDCWD, name.as_ptr(), flags) };
        (descriptor >= 0).then(|| Self(descriptor))
    }

    pub fn read_at(&self, offset: usize, buffer: &mut [u8]) -> Option<usize> {
        // SAFETY: The buffer is that large.
        unsafe { system_call!(SYS_pread64, self.0, buffer.as_mut_ptr(), buffer.len(), offset) }
            .try_into()
            .ok()
    }

    /// Visits each line, or as much of its start as fits in a small buffer.
    pub fn for_each_line(&self, mut visit: impl FnMut(&[u8])) -> Option<()> {
        let (mut buffer, mut offset) = ([0; 512], 0);
        let (mut line, mut length) = ([0; 512], 0);
        while let count @ 1.. = self.read_at(offset, &mut buffer)? {
            offset += count;
            for &byte in &buffer[..count] {
                if byte == b'\n' {
                    visit(&line[..mem::take(&mut length)]);
                } else if length < line.len() {
                    line[length] = byte;
                    length += 1;
                }
            }
        }
        Some(())
    }

    /// Visits each name in a directory.
    pub fn for_each_name(&self, mut visit: impl FnMut(&[u8])) -> Option<()> {
        const LENGTH: usize = mem::offset_of!(libc::dirent64, d_reclen);
        const NAME: usize = mem::offset_of!(libc::dirent64, d_name);

        let mut buffer = [0_u8; 1024];
        loop {
            // SAFETY: The buffer is that large.
            let count = unsafe { system_call!(SYS_getdents64, self.0, buffer.as_mut_ptr(), buffer.len()) };
            let mut entries = &buffer[..count.try_into().ok()?];
            if entries.is_empty() {
                return Some(());
            }
            while !entries.is_empty() {
                let length = u16::from_ne_bytes([entries[LENGTH], entries[LENGTH + 1]]).into();
                visit(entries.split_off(..length)?[NAME..].split(|&byte| byte == 0).next()?);
            }
        }
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: The descriptor is this file's.
        unsafe { system_call!(SYS_close, self.0) };
    }
}

/// The words of a line, which white space separates.
pub(crate) fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty())
}

pub(crate) fn parse(field: &[u8], radix: u32) -> Option<usize> {
    usize::from_str_radix(str::from_utf8(field.strip_prefix(b"0x").unwrap_or(field)).ok()?, radix).ok()
}
