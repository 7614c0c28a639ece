//! The devices on which a signal changes what a read does, known by a descriptor.

use std::ffi::c_int;
use std::mem;
use std::time::Duration;

use crate::kernel::system_call;

/// The major and minor numbers of a character device. No file system is asked, for its server may be stopped.
fn numbers(descriptor: usize) -> Option<(u32, u32)> {
    let flags = libc::AT_EMPTY_PATH | libc::AT_STATX_DONT_SYNC;
    // SAFETY: Zeros are a valid `statx`, and the call only fills it in. A failure leaves it without a type.
    let status = unsafe {
        let mut status: libc::statx = mem::zeroed();
        system_call!(SYS_statx, descriptor, c"".as_ptr(), flags, libc::STATX_TYPE, &raw mut status);
        status
    };
    (u32::from(status.stx_mode) & libc::S_IFMT == libc::S_IFCHR)
        .then_some((status.stx_rdev_major, status.stx_rdev_minor))
}

/// Whether a read gives all that it asks for unless a signal comes: `zero`, `full`, `random` and `urandom`.
pub(super) fn is_endless(descriptor: usize) -> bool {
    matches!(numbers(descriptor), Some((1, 5 | 7 | 8 | 9)))
}

/// What ends a blocking read of a terminal that is not in canonical mode.
pub(super) struct RawTerminal {
    /// `VMIN`, as far as the kernel follows it.
    pub least_bytes: usize,
    /// `VTIME`: the longest wait for each byte after the first, or with no `VMIN` for the first.
    pub timeout: Option<Duration>,
}

impl RawTerminal {
    pub fn of(descriptor: usize) -> Option<Self> {
        const N_TTY: u8 = 0;
        /// Linux reads a terminal through a buffer of this size, and waits for no more than fills it.
        const MOST_AWAITED_BYTES: u8 = 64;

        numbers(descriptor)?;
        // SAFETY: Zeros are a valid `termios`, which starts with the kernel's, and the call only fills that in.
        let settings = unsafe {
            let mut settings: libc::termios = mem::zeroed();
            (system_call!(SYS_ioctl, descriptor, libc::TCGETS, &raw mut settings) == 0).then_some(settings)
        }?;
        let tenths = settings.c_cc[libc::VTIME];
        let is_raw = settings.c_line == N_TTY && settings.c_lflag & libc::ICANON == 0;
        (is_raw && is_blocking(descriptor) && !is_master(descriptor)).then(|| Self {
            least_bytes: settings.c_cc[libc::VMIN].min(MOST_AWAITED_BYTES).into(),
            timeout: (tenths != 0).then(|| Duration::from_millis(100) * tenths.into()),
        })
    }
}

/// How much input a terminal holds, or zero if it has been hung up.
pub(super) fn queued_bytes(descriptor: usize) -> usize {
    let mut bytes: c_int = 0;
    // SAFETY: The call only fills in the integer.
    unsafe { system_call!(SYS_ioctl, descriptor, libc::FIONREAD, &raw mut bytes) };
    bytes as usize
}

fn is_blocking(descriptor: usize) -> bool {
    // SAFETY: The call only gives the flags.
    unsafe { system_call!(SYS_fcntl, descriptor, libc::F_GETFL) as c_int & libc::O_NONBLOCK == 0 }
}

/// The master of a pseudoterminal reports the settings of its slave, but does not follow them.
fn is_master(descriptor: usize) -> bool {
    let mut is_in_packet_mode: c_int = 0;
    // SAFETY: The call only fills in the integer, and only a master knows it.
    unsafe { system_call!(SYS_ioctl, descriptor, libc::TIOCGPKT, &raw mut is_in_packet_mode) == 0 }
}
