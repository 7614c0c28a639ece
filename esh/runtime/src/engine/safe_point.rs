//! Safe points: the entry of every procedure and the head of every loop. Each is one comparison of the
//! stack pointer with a limit, and everything that must interrupt Scheme comes in through here.

use std::sync::atomic::Ordering;

use esh_gc::Depth;
use esh_macros::primitive;

use super::scrub::scrub_below;
use super::x86_64::stack_pointer;
use crate::collection::Shortage;
use crate::threads::blocking;
use crate::{Error, ErrorKind, Result, Thread, Value};

impl Thread {
    /// Whether code that is at a safe point must call [`POLL`].
    #[inline(always)]
    pub(crate) fn needs_attention(&self) -> bool {
        stack_pointer() < self.stack_limit.load(Ordering::Relaxed)
    }
}

fn collect_if_due(thread: &mut Thread) -> Option<Shortage> {
    let collector = &thread.runtime().collector;
    collector.wants_collection().then_some(())?;
    if collector.due_depth() != Depth::Minor {
        thread.scrub_frames();
    }
    thread.collect(None)
}

/// Sees to whatever lowered the stack or raised its limit.
#[primitive("%poll")]
pub(crate) fn poll(thread: &mut Thread) -> Result<Value> {
    scrub_below();
    attend(thread)
}

#[inline(never)]
fn attend(thread: &mut Thread) -> Result<Value> {
    if thread.roots.unwinding.is_true() {
        return Err(Error::unwind());
    }
    let Some(stack) = &mut thread.stack else { return Ok(Value::UNSPECIFIED) };
    let (overflowed, again) = (stack_pointer() < stack.limit(), stack.in_reserve);
    stack.in_reserve |= overflowed;
    if overflowed {
        // A request that is still open is seen to at the handler's first safe point.
        thread.request_attention();
        let error = Error::new(ErrorKind::Limit, "stack overflow: the recursion is too deep");
        // If the handler has overflowed too, there is no stack to run another on.
        return if again { Ok(thread.fail_at_once(error)) } else { Err(error) };
    }
    // A request that comes after this is not lost, and one that came before is seen below.
    thread.stack_limit.store(stack.limit(), Ordering::SeqCst);
    let runtime = thread.runtime();
    if runtime.world.is_stopped_for(thread) {
        blocking(|| {});
    }
    thread.pause_for_ender();
    if let Some(reason) = thread.reason_to_end() {
        thread.request_attention();
        return Err(thread.unsettle(reason));
    }
    if runtime.collector.wants_collection() {
        // What else has asked for attention gets it at the next safe point.
        thread.await_backlog().inspect_err(|_| thread.request_attention())?;
    }
    if let Some(shortage) = collect_if_due(thread) {
        // Signals and finalizers get their turn at the handler's first safe point.
        thread.request_attention();
        let error = Error::new(ErrorKind::Limit, "out of memory: the heap has reached its limit");
        return if shortage == Shortage::Unheeded { Ok(thread.fail_at_once(error)) } else { Err(error) };
    }
    thread.attend_to_tools()?;
    thread.enforce_limits()?;
    thread.run_deferred_signals()?;
    thread.clear_backlog()?;
    Ok(Value::UNSPECIFIED)
}
