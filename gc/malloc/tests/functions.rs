//! The allocation functions as C sees them: their contracts, threads, `fork` and misuse.

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::{CStr, c_int, c_void};
use std::hint::black_box;
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, ptr, slice, thread};

use esh_gc::manual::{SCANNED, UNSCANNED};
use esh_malloc::Unscanned;
use fastrand::Rng;

const MEGABYTE: usize = 1 << 20;

unsafe extern "C" {
    safe fn valloc(bytes: usize) -> *mut c_void;
    safe fn pvalloc(bytes: usize) -> *mut c_void;
}

/// Calls a C function in such a way that the compiler cannot reason about what it does.
macro_rules! c {
    ($function:ident($($argument:expr),*)) => {{
        let function: unsafe extern "C" fn($(c!(@infer $argument)),*) -> _ = libc::$function;
        // SAFETY: The tests keep to each function's contract, except where they check that misuse aborts.
        unsafe { black_box(function)($($argument),*) }
    }};
    (@infer $argument:expr) => { _ };
}

fn errno() -> c_int {
    io::Error::last_os_error().raw_os_error().unwrap()
}

fn set_errno(code: c_int) {
    // SAFETY: The location is this thread's `errno`.
    unsafe { *libc::__errno_location() = code };
}

/// A block in which every byte is the same, so that an overlap or a bad copy shows.
struct Filled {
    address: usize,
    bytes: usize,
    filler: u8,
}

impl Filled {
    fn new(block: *mut c_void, bytes: usize, filler: u8) -> Self {
        assert!(SCANNED.contains(block as usize) && (block as usize).is_multiple_of(16));
        assert!(c!(malloc_usable_size(block)) >= bytes);
        c!(memset(block, filler.into(), bytes));
        Self { address: block as usize, bytes, filler }
    }

    fn resize(self, bytes: usize) -> Self {
        let old = mem::ManuallyDrop::new(self);
        let block = c!(realloc(old.address as *mut c_void, bytes));
        assert!(holds_only(block, bytes.min(old.bytes), old.filler));
        Self::new(block, bytes, old.filler)
    }
}

impl Drop for Filled {
    fn drop(&mut self) {
        assert!(holds_only(self.address as *mut c_void, self.bytes, self.filler));
        c!(free(self.address as *mut c_void));
    }
}

fn holds_only(block: *mut c_void, bytes: usize, filler: u8) -> bool {
    // SAFETY: The block is live, and initialized this far.
    let content = unsafe { slice::from_raw_parts(block.cast::<u8>(), bytes) };
    bytes == 0 || (content[0] == filler && content[1..] == content[..bytes - 1])
}

fn random_size(random: &mut Rng) -> usize {
    let most_bytes = match random.u32(..2000) {
        0 => 6 * MEGABYTE,
        1..40 => 200_000,
        40..400 => 5000,
        _ => 200,
    };
    random.usize(1..most_bytes)
}

fn random_block(random: &mut Rng) -> Filled {
    let bytes = random_size(random);
    Filled::new(c!(malloc(bytes)), bytes, random.u8(..))
}

/// Runs `body` in a forked child, and returns its wait status and standard error.
fn in_child(body: impl FnOnce()) -> (c_int, String) {
    let (mut reader, writer) = io::pipe().unwrap();
    let child = c!(fork());
    if child == 0 {
        c!(dup2(writer.as_raw_fd(), libc::STDERR_FILENO));
        c!(setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }));
        let failed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(body)).is_err();
        // SAFETY: Leaving at once skips the test harness, whose other threads the child lacks.
        unsafe { libc::_exit(failed.into()) };
    }
    drop(writer);
    let (mut status, mut message) = (0, String::new());
    reader.read_to_string(&mut message).unwrap();
    assert_eq!(c!(waitpid(child, &mut status, 0)), child);
    (status, message)
}

#[test]
fn the_process_binds_all_the_functions_to_the_executable() {
    let object_of = |address: *const c_void| {
        let mut found = mem::MaybeUninit::<libc::Dl_info>::uninit();
        assert_ne!(c!(dladdr(address, found.as_mut_ptr())), 0);
        // SAFETY: `dladdr` succeeded, so it filled this in.
        unsafe { found.assume_init() }.dli_fbase
    };
    let names: [&CStr; 13] = [
        c"malloc",
        c"calloc",
        c"realloc",
        c"free",
        c"aligned_alloc",
        c"memalign",
        c"posix_memalign",
        c"valloc",
        c"pvalloc",
        c"malloc_usable_size",
        c"mallinfo",
        c"mallinfo2",
        c"malloc_trim",
    ];
    for name in names {
        let function = c!(dlsym(libc::RTLD_DEFAULT, name.as_ptr()));
        assert_eq!(object_of(function), object_of(errno as *const c_void), "{name:?}");
    }
    Filled::new(c!(strdup(c"from the C library".as_ptr())).cast(), 19, 1);
}

#[test]
fn empty_and_null_blocks_behave_as_in_glibc() {
    let (first, second) = (c!(malloc(0)), c!(realloc(ptr::null_mut(), 0)));
    assert!(!first.is_null() && !second.is_null() && first != second);
    assert!(c!(realloc(first, 0)).is_null());
    c!(free(second));
    c!(free(ptr::null_mut()));
    assert_eq!(c!(malloc_usable_size(ptr::null_mut())), 0);
}

#[test]
fn calloc_clears_reused_memory() {
    for bytes in [1, 16, 1000, 32_768, 100_000, 5 * MEGABYTE] {
        for _ in 0..3 {
            let block = c!(calloc(bytes, 1));
            assert!(holds_only(block, bytes, 0));
            Filled::new(block, bytes, 0xff);
        }
    }
}

#[test]
fn alignments_are_honoured_or_refused() {
    let mut block = ptr::null_mut();
    for alignment in (3..23).map(|shift| 1 << shift) {
        for bytes in [0, 1, 100, 40_000] {
            assert_eq!(c!(posix_memalign(&mut block, alignment, bytes)), 0);
            for block in [block, c!(aligned_alloc(alignment, bytes)), c!(memalign(alignment - 1, bytes))] {
                assert!(Filled::new(block, bytes, 7).address.is_multiple_of(alignment));
            }
        }
    }
    assert!(Filled::new(valloc(10), 10, 7).address.is_multiple_of(4096));
    assert!(Filled::new(pvalloc(4097), 8192, 7).address.is_multiple_of(4096));
    assert_eq!([0, 4, 24].map(|alignment| c!(posix_memalign(&mut block, alignment, 8))), [libc::EINVAL; 3]);
    assert_eq!((c!(aligned_alloc(24, 48)), errno()), (ptr::null_mut(), libc::EINVAL));
}

#[test]
fn failure_gives_null_and_enomem() {
    let kept = Filled::new(c!(malloc(100)), 100, 9);
    let requests: [&dyn Fn(usize) -> *mut c_void; 5] = [
        &|bytes| c!(malloc(bytes)),
        &|bytes| c!(calloc(bytes, 1 << 17)),
        &|bytes| c!(realloc(kept.address as *mut c_void, bytes)),
        &|bytes| c!(memalign(4096, bytes)),
        &|bytes| black_box(pvalloc as extern "C" fn(_) -> _)(bytes),
    ];
    for bytes in [1 << 47, isize::MAX as usize, usize::MAX] {
        for request in requests {
            set_errno(0);
            assert_eq!((request(bytes), errno()), (ptr::null_mut(), libc::ENOMEM));
        }
        set_errno(0);
        assert_eq!((c!(posix_memalign(&mut ptr::null_mut(), 64, bytes)), errno()), (libc::ENOMEM, 0));
    }
}

#[test]
fn the_heap_recovers_from_exhaustion() {
    let outcome = in_child(|| {
        let mut blocks = Vec::with_capacity(1 << 20);
        c!(setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }));
        blocks.extend(std::iter::repeat_with(|| c!(malloc(20_000))).take_while(|block| !block.is_null()));
        assert_eq!(errno(), libc::ENOMEM);
        let had_any = !blocks.is_empty();
        blocks.into_iter().for_each(|block| c!(free(block)));
        assert_eq!(!c!(malloc(20_000)).is_null(), had_any);
    });
    assert_eq!(outcome, (0, String::new()));
}

#[test]
fn growing_in_small_steps_seldom_moves() {
    let (mut block, mut moves) = (c!(malloc(1)), 0);
    for bytes in (1..64 * MEGABYTE).step_by(999) {
        let grown = c!(realloc(block, bytes));
        moves += usize::from(mem::replace(&mut block, grown) != grown);
    }
    assert!(moves < 50, "{moves} moves");
    let shrunk = c!(realloc(block, 100));
    assert!(c!(malloc_usable_size(shrunk)) < 200);
    c!(free(shrunk));
}

#[test]
fn large_blocks_keep_their_content_as_they_grow_and_shrink() {
    for _ in 0..2 {
        let mut block = Filled::new(c!(malloc(40_000)), 40_000, 5);
        for bytes in
            [100_000, MEGABYTE, 3 * MEGABYTE, 5 * MEGABYTE, 20 * MEGABYTE, 70 * MEGABYTE, 6 * MEGABYTE, 9]
        {
            block = block.resize(bytes);
        }
    }
}

#[test]
fn threads_trade_blocks_without_harm_to_them_or_errno() {
    let shared: Vec<Mutex<Option<Filled>>> = (0..2000).map(|_| Mutex::default()).collect();
    thread::scope(|scope| {
        for seed in 0..4 {
            let shared = &shared;
            scope.spawn(move || {
                let random = &mut Rng::with_seed(seed);
                for _ in 0..40_000 {
                    let mut slot = shared[random.usize(..shared.len())].lock().unwrap();
                    set_errno(libc::EDOM);
                    *slot = match slot.take() {
                        Some(block) if random.bool() => Some(block.resize(random_size(random))),
                        Some(_) => None,
                        None => Some(random_block(random)),
                    };
                    assert_eq!(errno(), libc::EDOM);
                }
            });
        }
    });
}

#[test]
fn exiting_threads_leave_no_cells_behind() {
    // No other test here uses the unscanned heap, so its size is exact.
    let churn = || {
        for layout in (1..300).map(|step| Layout::from_size_align(step * 50, 8).unwrap()) {
            // SAFETY: The size is not zero, and the block is freed once with its final layout.
            unsafe {
                let block = Unscanned.realloc(Unscanned.alloc_zeroed(layout), layout, layout.size() * 2);
                assert!(UNSCANNED.contains(block as usize) && holds_only(block.cast(), layout.size(), 0));
                Unscanned.dealloc(block, Layout::from_size_align(layout.size() * 2, 8).unwrap());
            }
        }
        assert!(UNSCANNED.block_bytes() > 0);
    };
    for _ in 0..20 {
        thread::spawn(churn).join().unwrap();
        assert_eq!(UNSCANNED.block_bytes(), 0);
    }
}

#[test]
fn a_child_can_allocate_though_forked_while_threads_did() {
    let is_done = AtomicBool::new(false);
    let outcomes: Vec<_> = thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                while !is_done.load(Relaxed) {
                    let block = c!(malloc(100_000));
                    c!(free(block));
                }
            });
        }
        let allocate = |seed: u64| {
            in_child(|| (0..200).for_each(|step: u64| drop(random_block(&mut Rng::with_seed(seed + step)))))
        };
        let outcomes = (0..50).map(allocate).collect();
        is_done.store(true, Relaxed);
        outcomes
    });
    assert_eq!(outcomes, vec![(0, String::new()); 50]);
}

#[test]
fn a_bad_free_aborts_with_a_message() {
    fn free_twice(bytes: usize) {
        let (block, _neighbour) = (c!(malloc(bytes)), c!(malloc(bytes)));
        c!(free(block));
        c!(free(block));
    }

    fn free_inside(block: *mut c_void) {
        c!(free(block.wrapping_byte_add(16)));
    }

    let misuses: [(fn(), &str); 6] = [
        (|| free_twice(24), "double free"),
        (|| free_twice(100_000), "double free"),
        (|| free_twice(8 * MEGABYTE), "double free"),
        (|| free_inside(c!(malloc(64))), "invalid pointer"),
        (|| c!(free(ptr::from_mut(&mut 0_u128).cast())), "invalid pointer"),
        (|| _ = c!(realloc(ptr::from_mut(&mut 0_u128).cast(), 8)), "realloc("),
    ];
    for (misuse, expected) in misuses {
        let (status, message) = in_child(misuse);
        assert!(libc::WIFSIGNALED(status) && libc::WTERMSIG(status) == libc::SIGABRT, "status {status}");
        assert!(message.contains(expected), "{message:?} lacks {expected:?}");
    }
}
