//! The host's limit on memory.
//!
//! It covers what survives a collection, what that holds outside the heap, what is never freed, and the running
//! thread's stack. Between two measurements all growth is taken for live. When that estimate passes the limit, the
//! next safe point collects and measures again, and only then halts.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use esh_gc::Depth;

use super::Halt;
use crate::{Result, Runtime, Thread};

/// A script may grow by this fraction of the limit between two measurements. It bounds both the cost of running
/// close to the limit and the excess, and lets a script that is over the limit run far enough to let go of data.
const SLACK_DIVISOR: usize = 16;
const LEAST_SLACK_BYTES: usize = 256 << 10;
/// A smaller object is never refused, so that an error can always be made.
const LARGE_BYTES: usize = 1 << 10;

#[derive(Default)]
pub(super) struct Footprint {
    /// What the last measurement found.
    measured_bytes: AtomicUsize,
    /// What the collector had allocated by then.
    allocated_bytes: AtomicUsize,
    /// What has been taken outside the heap since.
    outside_bytes: AtomicUsize,
    /// Environments and native code.
    permanent_bytes: AtomicUsize,
}

impl Runtime {
    fn growth_bytes(&self) -> usize {
        let (footprint, allocated) = (&self.embedding.footprint, self.collector.statistics().allocated_bytes);
        (allocated as usize).saturating_sub(footprint.allocated_bytes.load(Relaxed))
            + footprint.outside_bytes.load(Relaxed)
    }

    /// What growth and the stack together may take before the next measurement.
    fn allowance_bytes(&self, limit: usize) -> usize {
        let measured = self.embedding.footprint.measured_bytes.load(Relaxed);
        // Calls that each stop after the slack must not add up without end.
        let slack = if measured / 2 > limit { 0 } else { (limit / SLACK_DIVISOR).max(LEAST_SLACK_BYTES) };
        limit.saturating_sub(measured).max(slack)
    }
}

impl Thread {
    /// Hears that the heap has grown, or that its objects have taken `outside_bytes` elsewhere.
    #[inline]
    pub(crate) fn note_growth(&self, outside_bytes: usize) {
        let runtime = self.runtime();
        if let Some(limit) = runtime.embedding.memory_limit_bytes {
            runtime.embedding.footprint.outside_bytes.fetch_add(outside_bytes, Relaxed);
            if runtime.growth_bytes() + self.stack_bytes() >= runtime.allowance_bytes(limit) {
                self.request_attention();
            }
        }
    }

    /// Counts about how much has been taken that is freed only with the runtime.
    pub(crate) fn note_permanent(&self, bytes: usize) {
        self.runtime().embedding.footprint.permanent_bytes.fetch_add(bytes, Relaxed);
        self.note_growth(bytes);
    }

    /// Halts work that has passed no safe point while it took far more than the limit.
    #[inline]
    pub(crate) fn check_growth(&mut self) -> Result<()> {
        self.check_memory_limit(LARGE_BYTES)
    }

    /// The same, before it takes `bytes` more, which must fit on their own.
    #[inline]
    pub(crate) fn check_memory_limit(&mut self, bytes: usize) -> Result<()> {
        let runtime = self.runtime();
        match runtime.embedding.memory_limit_bytes.filter(|_| bytes >= LARGE_BYTES) {
            Some(limit) if bytes > limit || runtime.growth_bytes() / 2 > limit.max(LEAST_SLACK_BYTES) => {
                Err(self.halt(Halt::Memory))
            }
            _ => Ok(()),
        }
    }

    /// Halts if the limit has been passed, and else gives how large the stack may get. This is a safe point.
    pub(super) fn enforce_memory_limit(&mut self) -> Result<Option<usize>> {
        let runtime = self.runtime();
        let Some(limit) = runtime.embedding.memory_limit_bytes else { return Ok(None) };
        let stack_room = || runtime.allowance_bytes(limit).saturating_sub(runtime.growth_bytes());
        if self.stack_bytes() >= stack_room() && self.measure() + self.stack_bytes() >= limit {
            return Err(self.halt(Halt::Memory));
        }
        Ok(Some(stack_room()))
    }

    fn measure(&mut self) -> usize {
        self.collect(Some(Depth::Ordinary));
        let runtime = self.runtime();
        let (footprint, statistics) = (&runtime.embedding.footprint, runtime.collector.statistics());
        let outside =
            runtime.owned.lock().outside_bytes() + runtime.embedding.guests.bytes() + runtime.globals.bytes();
        let measured = statistics.live_bytes as usize + outside + footprint.permanent_bytes.load(Relaxed);
        footprint.measured_bytes.store(measured, Relaxed);
        footprint.allocated_bytes.store(statistics.allocated_bytes as usize, Relaxed);
        footprint.outside_bytes.store(0, Relaxed);
        measured
    }
}
