//! The threads that help one collector to mark.
//!
//! They are started before a collection that is expected to be long, never during one, and they neither call
//! `malloc` nor take a signal. They end with their collector or when they have been idle for a while. The child
//! of a `fork` has none of them, and starts its own if it needs any.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::num::NonZeroUsize;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::{process, ptr};

use super::pool::Pool;
use crate::pacing::PROCESSOR_COUNT;
use crate::world;

/// Helpers are worth starting once a collection has read this much, which takes a few milliseconds.
const WORTHWHILE_BYTES: usize = 8 << 20;

/// Beyond this many, markers mostly wait for memory.
const MOST_DEFAULT_MARKERS: usize = 8;

/// Tracing does not recurse, so this is for trace functions and thread-locals.
const STACK_BYTES: usize = 1 << 20;

#[derive(Default)]
struct Shared {
    pool: Pool,
    /// The helpers that are ready to serve.
    started_count: Mutex<usize>,
    started: Condvar,
}

/// Running threads, which end when this is dropped.
struct Crew {
    shared: Arc<Shared>,
    threads: Vec<libc::pthread_t>,
    process: u32,
}

impl Crew {
    /// Starts as many of `count` threads as the system allows, and waits until they are ready.
    fn start(count: usize) -> Self {
        let shared = Arc::<Shared>::default();
        // SAFETY: The crew keeps `shared` until it has joined the threads.
        let threads: Vec<_> = (0..count).map_while(|_| unsafe { spawn(&shared) }).collect();
        let started_count = shared.started_count.lock().unwrap_or_else(PoisonError::into_inner);
        drop(shared.started.wait_while(started_count, |count| *count < threads.len()));
        Self { shared, threads, process: process::id() }
    }

    fn is_present(&self) -> bool {
        self.process == process::id() && !self.shared.pool.is_dismissed()
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        if self.process == process::id() {
            self.shared.pool.dismiss();
            for &thread in &self.threads {
                // SAFETY: The thread is this process's, and has not been joined.
                unsafe { libc::pthread_join(thread, ptr::null_mut()) };
            }
        }
    }
}

/// Starts a helper. A thread of the standard library's would allocate as it starts and ends.
///
/// # Safety
///
/// `shared` outlives the thread.
unsafe fn spawn(shared: &Shared) -> Option<libc::pthread_t> {
    extern "C" fn run(shared: *mut c_void) -> *mut c_void {
        // SAFETY: `spawn` passed this, and it outlives the thread.
        let shared = unsafe { &*shared.cast::<Shared>() };
        // SAFETY: The name is a C string of no more than 15 bytes.
        unsafe { libc::prctl(libc::PR_SET_NAME, c"esh-marker".as_ptr()) };
        let _exemption = world::exempt_this_thread();
        *shared.started_count.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        shared.started.notify_one();
        shared.pool.serve();
        ptr::null_mut()
    }

    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    let (mut attributes, mut thread) = (MaybeUninit::uninit(), 0);
    // SAFETY: Each structure is initialized by the first call that takes it. The new thread inherits the
    // signal mask, so it never runs with a signal unblocked.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_attr_init(attributes.as_mut_ptr());
        libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), STACK_BYTES);
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let argument = ptr::from_ref(shared).cast_mut().cast();
        let status = libc::pthread_create(&mut thread, attributes.as_ptr(), run, argument);
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        (status == 0).then_some(thread)
    }
}

/// A collector's helpers, and what decides whether it has any.
pub(crate) struct Helpers {
    marker_count: Option<NonZeroUsize>,
    crew: Option<Crew>,
    /// What the last minor collection read, and the last major one.
    read_bytes: [usize; 2],
}

impl Helpers {
    pub fn new(marker_count: Option<NonZeroUsize>) -> Self {
        Self { marker_count, crew: None, read_bytes: [0; 2] }
    }

    pub fn note_collection(&mut self, is_major: bool, read_bytes: usize) {
        self.read_bytes[usize::from(is_major)] = read_bytes;
    }

    /// Starts threads if the collection that is about to begin looks long enough. This may call `malloc`.
    pub fn prepare(&mut self, is_major: bool) {
        self.crew.take_if(|crew| !crew.is_present());
        let [minor_bytes, major_bytes] = self.read_bytes;
        if self.crew.is_none() && minor_bytes + if is_major { major_bytes } else { 0 } >= WORTHWHILE_BYTES {
            let default = || PROCESSOR_COUNT.min(MOST_DEFAULT_MARKERS);
            let count = self.marker_count.map_or_else(default, usize::from) - 1;
            self.crew = Some(Crew::start(count)).filter(|crew| !crew.threads.is_empty());
        }
    }

    pub(super) fn pool(&self) -> Option<&Pool> {
        self.crew.as_ref().map(|crew| &crew.shared.pool)
    }
}
