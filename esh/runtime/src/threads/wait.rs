//! Waiting: for a turn in a queue, for a time, or for either.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use esh_macros::primitive;
use parking_lot::Mutex;

use super::blocking;
use super::system::Bell;
use super::time::Time;
use crate::engine::poll;
use crate::primitives::process::current_second;
use crate::{FromValue, Result, Thread, Value};

/// Threads that wait to be called, the first first.
#[derive(Default)]
pub(crate) struct Queue(Mutex<VecDeque<Arc<Waiter>>>);

struct Waiter {
    bell: Arc<Bell>,
    is_called: AtomicBool,
}

/// A place in a queue, which is given up when this is dropped.
pub(crate) struct Ticket<'a>(&'a Queue, Arc<Waiter>);

impl Queue {
    pub fn join(&self, thread: &Thread) -> Ticket<'_> {
        let waiter = Arc::new(Waiter { bell: thread.presence.bell.clone(), is_called: false.into() });
        self.0.lock().push_back(waiter.clone());
        Ticket(self, waiter)
    }

    /// Wakes the first `count` of the threads.
    pub fn call(&self, count: usize) {
        let mut waiters = self.0.lock();
        let count = count.min(waiters.len());
        for waiter in waiters.drain(..count) {
            waiter.is_called.store(true, Ordering::Release);
            waiter.bell.ring();
        }
    }
}

impl Ticket<'_> {
    pub fn is_called(&self) -> bool {
        self.1.is_called.load(Ordering::Acquire)
    }

    /// Leaves the queue without using the turn, which goes to the next thread if it has come.
    pub fn pass(self) {
        self.leave();
        if self.is_called() {
            self.0.call(1);
        }
    }

    fn leave(&self) {
        if !self.is_called() {
            self.0.0.lock().retain(|other| !Arc::ptr_eq(other, &self.1));
        }
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.leave();
    }
}

/// When a wait is to end, if ever.
#[derive(Clone, Copy, Default)]
pub(crate) struct Timeout(Option<Instant>);

impl Timeout {
    pub fn after(length: Duration) -> Self {
        Self(Instant::now().checked_add(length))
    }
}

impl FromValue for Timeout {
    const EXPECTED: &str = "a time, a number of seconds or #f";

    fn from_value(value: Value) -> Option<Self> {
        let seconds = match value.to::<Time>() {
            _ if !value.is_true() => return Some(Self(None)),
            Some(time) => time.seconds().to_real()? - current_second(),
            None => value.to_real().filter(|seconds| !seconds.is_nan())?,
        };
        Some(Duration::try_from_secs_f64(seconds.max(0.0)).map_or(Self(None), Self::after))
    }
}

impl Thread {
    /// Waits until `is_over`, and says whether that came before the timeout. Whoever makes it true must wake the
    /// thread. Signals' handlers and finalizers run meanwhile.
    pub(crate) fn wait(
        &mut self,
        Timeout(deadline): Timeout,
        mut is_over: impl FnMut() -> bool,
    ) -> Result<bool> {
        loop {
            if self.needs_attention() {
                poll(self)?;
            }
            if is_over() {
                return Ok(true);
            }
            match deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())) {
                Some(Duration::ZERO) => return Ok(false),
                left => self.stalling_backlog(|| blocking(|| self.presence.bell.wait(left))),
            }
        }
    }
}

/// Waits until a time, or for a number of seconds.
#[primitive("thread-sleep!")]
fn thread_sleep(thread: &mut Thread, timeout: Timeout) -> Result<()> {
    thread.wait(timeout, || false).map(drop)
}
