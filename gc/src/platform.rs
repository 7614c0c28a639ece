//! All that is particular to x86-64 Linux with glibc: registers, paging, threads, and where C keeps roots.

#[cfg(not(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu")))]
compile_error!("esh-gc supports only x86-64 Linux with glibc");

use std::arch::asm;
use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use std::ffi::{c_int, c_void};
use std::io::Write;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::sync::LazyLock;
use std::{fmt, fs, hint, mem, process, ptr, slice};

/// The kernel maps nothing higher unless it is asked to.
pub(crate) const ADDRESS_BITS: u32 = 47;
pub(crate) const HUGE_PAGE_BYTES: usize = 2 << 20;

/// Saves the callee-saved registers on the stack, and calls `body` with a stack pointer that is below them.
///
/// While `body` runs, every value that a caller holds is between that address and the base of the stack.
#[inline(never)]
pub fn with_registers_on_stack<R>(body: impl FnOnce(usize) -> R) -> R {
    /// Keeps the locals of `body` out of the frame that is scanned.
    #[inline(never)]
    fn call<R>(body: impl FnOnce(usize) -> R, stack_pointer: usize) -> R {
        body(stack_pointer)
    }

    let mut registers = [0_usize; 6];
    let stack_pointer;
    // SAFETY: The code writes only to `registers`. A register that the prologue has already reused was
    // pushed by it, which puts it above the stack pointer too.
    unsafe {
        asm!(
            "mov [rax], rbx",
            "mov [rax + 8], rbp",
            "mov [rax + 16], r12",
            "mov [rax + 24], r13",
            "mov [rax + 32], r14",
            "mov [rax + 40], r15",
            "mov rax, rsp",
            inout("rax") registers.as_mut_ptr() as usize => stack_pointer,
            options(preserves_flags),
        );
    }
    let result = call(body, stack_pointer);
    hint::black_box(&registers);
    result
}

#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    // SAFETY: A prefetch never faults, and every x86-64 processor has the instruction.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) };
}

pub(crate) fn physical_memory_bytes() -> usize {
    static BYTES: LazyLock<usize> = LazyLock::new(|| {
        // SAFETY: `sysconf` has no preconditions.
        let bytes = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) };
        usize::try_from(bytes).unwrap_or(usize::MAX)
    });
    *BYTES
}

/// Whether the process is known to have no other thread.
pub(crate) fn is_only_thread() -> bool {
    // The directory has two links, and one more for each thread.
    fs::metadata("/proc/self/task").is_ok_and(|tasks| tasks.nlink() == 3)
}

/// Visits the writable segments of every loaded object, and its thread-locals for this thread.
pub(crate) fn for_each_static_range(mut visit: &mut dyn FnMut(Range<usize>)) {
    unsafe extern "C" {
        /// The ABI's way to a thread-local, from a module number and an offset.
        fn __tls_get_addr(index: &[usize; 2]) -> *mut c_void;
    }

    unsafe extern "C" fn visit_object(
        object: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: The loader passes a valid description, and the closure that it was given below.
        let (object, visit) = unsafe { (&*object, &mut *visit.cast::<&mut dyn FnMut(Range<usize>)>()) };
        // SAFETY: The description points to that many program headers.
        for header in unsafe { slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()) } {
            let start = match header.p_type {
                libc::PT_LOAD if header.p_flags & libc::PF_W != 0 => {
                    object.dlpi_addr.wrapping_add(header.p_vaddr) as usize
                }
                // `dlpi_tls_data` will not do: it stays null for a library from `dlopen` that reaches its
                // thread-locals directly, as the initial-exec model does.
                // SAFETY: The module is loaded, and has thread-locals.
                libc::PT_TLS if object.dlpi_tls_modid != 0 => unsafe {
                    __tls_get_addr(&[object.dlpi_tls_modid, 0]) as usize
                },
                _ => continue,
            };
            visit(start..start + header.p_memsz as usize);
        }
        0
    }

    // SAFETY: The callback takes its data for what it is, and is not kept.
    unsafe { libc::dl_iterate_phdr(Some(visit_object), (&raw mut visit).cast()) };
}

/// The words that C can keep outside its data and heap: this thread's pthread keys, and signal handlers.
pub(crate) fn hidden_words() -> impl Iterator<Item = usize> {
    // SAFETY: `sysconf` has no preconditions.
    let key_count = unsafe { libc::sysconf(libc::_SC_THREAD_KEYS_MAX) } as libc::pthread_key_t;
    // SAFETY: glibc's keys are indexes below that count, and it gives null for one that is not in use.
    let keys = (0..key_count).map(|key| unsafe { libc::pthread_getspecific(key) } as usize);
    let handlers = (1..=libc::SIGRTMAX()).map(|signal| {
        // SAFETY: Zeros are a valid `sigaction`, and the call only reads the disposition into it.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            action.sa_sigaction
        }
    });
    keys.chain(handlers)
}

/// Puts `errno` back when it is dropped.
pub(crate) struct SavedErrno(c_int);

impl SavedErrno {
    pub fn new() -> Self {
        // SAFETY: The location is this thread's `errno`.
        Self(unsafe { *libc::__errno_location() })
    }
}

impl Drop for SavedErrno {
    fn drop(&mut self) {
        // SAFETY: The location is this thread's `errno`.
        unsafe { *libc::__errno_location() = self.0 };
    }
}

/// Prints a line and ends the process, without allocating or taking a lock.
#[cold]
pub(crate) fn abort_with(message: fmt::Arguments) -> ! {
    let mut line = [0; 160];
    let mut rest = &mut line[..];
    // A message that does not fit is cut short.
    let _ = writeln!(rest, "esh: {message}");
    let unused_bytes = rest.len();
    // SAFETY: The buffer holds that many bytes.
    unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len() - unused_bytes) };
    process::abort()
}
