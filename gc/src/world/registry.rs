//! What the process has declared about its threads and stacks.
//!
//! The lock is held for as long as the world is stopped, and across `fork`. It comes before the heaps' locks.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::kernel::{self, ThreadId};
use crate::mapped_vec::MappedVec;
use crate::{fork, platform};

static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { stacks: MappedVec::new(), exempt_threads: MappedVec::new(), deaf_thread: None });

/// False in the child of any other thread, which has the process's number but a stack of the library's.
static IS_MAIN_THREAD_INITIAL: AtomicBool = AtomicBool::new(true);

pub(crate) struct Registry {
    pub(super) stacks: MappedVec<Range<usize>>,
    pub(super) exempt_threads: MappedVec<ThreadId>,
    /// The thread that the last stop failed on.
    pub(super) deaf_thread: Option<ThreadId>,
}

impl Registry {
    pub fn lock() -> MutexGuard<'static, Self> {
        fork::install_handlers();
        REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Forgets the threads that the child of a `fork` lacks.
    pub fn start_child(&mut self, is_initial_thread: bool) {
        (self.exempt_threads, self.deaf_thread) = (MappedVec::new(), None);
        IS_MAIN_THREAD_INITIAL.store(is_initial_thread, Relaxed);
    }
}

pub(crate) fn is_initial_thread() -> bool {
    IS_MAIN_THREAD_INITIAL.load(Relaxed) && kernel::thread_id() == kernel::process_id()
}

fn add<T>(list: &mut MappedVec<T>, item: T) {
    list.push(item).unwrap_or_else(|| platform::abort_with(format_args!("out of memory")));
}

fn remove<T: PartialEq>(list: &mut MappedVec<T>, item: &T) {
    if let Some(index) = list.iter().position(|other| other == item) {
        list[index..].rotate_left(1);
        list.pop();
    }
}

/// Declares a stack that the client has mapped itself, until the result is dropped.
///
/// A full collection scans a thread that it stops there from its stack pointer to the end of `addresses`,
/// and no other part of the range. The stack that the thread came from is the client's to
/// [show](crate::Marker::scan_stack_from). This waits while threads are stopped, as does the drop.
#[must_use]
pub fn register_stack(addresses: Range<usize>) -> RegisteredStack {
    add(&mut Registry::lock().stacks, addresses.clone());
    RegisteredStack(addresses)
}

/// Keeps a stack [registered](register_stack). Drop it before the stack is unmapped.
#[derive(Debug)]
pub struct RegisteredStack(Range<usize>);

impl Drop for RegisteredStack {
    fn drop(&mut self) {
        remove(&mut Registry::lock().stacks, &self.0);
    }
}

/// Lets this thread, which is the collector's own, run while the world is stopped. It is not scanned.
#[must_use]
pub(crate) fn exempt_this_thread() -> Exemption {
    let thread = kernel::thread_id();
    add(&mut Registry::lock().exempt_threads, thread);
    Exemption(thread)
}

pub(crate) struct Exemption(ThreadId);

impl Drop for Exemption {
    fn drop(&mut self) {
        remove(&mut Registry::lock().exempt_threads, &self.0);
    }
}
